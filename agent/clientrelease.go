package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/privacy"
)

// maxTold bounds what a connection remembers of its legends. Past it, they are told again.
const maxTold = 4096

// redactor is the current one, but never in an OFF that came about, unagreed, while the call was under way.
func (c *client) redactor(ctx context.Context) (*privacy.Redactor, error) {
	r, err := c.agent.vault.Redactor(ctx)
	if err == nil && r.Mode() == privacy.Off && !c.offAgreed.Load() {
		r = r.In(privacy.Balanced)
	}
	return r, err
}

// release returns an output as the client may have it now, and makes its stand-ins work in later calls.
func (c *clientCall) release(ctx context.Context, output tools.Output) (privacy.Clean, error) {
	text, r, err := c.withoutSuspects(ctx, output)
	if err == nil {
		err = c.agent.vault.Note(ctx, text)
	}
	if err != nil {
		return privacy.Clean{}, err
	}
	c.author.Reads(text)
	return c.explain(ctx, text, r)
}

// withoutSuspects hides what the tripwire would ask about, as a read waits for nobody.
// What the client wrote in this call is no news to it, and must teach belay nothing.
func (c *clientCall) withoutSuspects(ctx context.Context, output tools.Output) (privacy.Clean, *privacy.Redactor, error) {
	var hid []string
	for {
		r, err := c.redactor(ctx)
		if err != nil {
			return privacy.Clean{}, nil, err
		}
		text, err := render(ctx, output, r)
		if err != nil {
			return privacy.Clean{}, nil, err
		}
		suspects := slices.DeleteFunc(c.agent.suspects(text), func(s privacy.Suspect) bool { return strings.Contains(c.request.Arguments, s.Value) })
		if len(suspects) == 0 {
			return privacy.Join(text, c.reportHidden(len(hid))), r, nil
		}
		before := len(hid)
		for _, s := range suspects {
			if slices.Contains(hid[:before], s.Value) {
				return privacy.Clean{}, nil, errUnhidden
			}
			hid = append(hid, s.Value)
		}
		if err := c.agent.vault.Hide(ctx, hid[before:]...); err != nil {
			return privacy.Clean{}, nil, err
		}
	}
}

func (c *clientCall) reportHidden(count int) privacy.Clean {
	if count == 0 {
		return privacy.Clean{}
	}
	c.agent.log.Add(c.about.Trace, activity.Tool, "likely secrets that no rule named are hidden from now on: %d, client=%+q", count, c.label)
	return privacy.Join(privacy.Fixed("\n[likely secrets that no rule named, now hidden: "), privacy.Number(count), privacy.Fixed("]"))
}

// explain adds the legend of the stand-ins that this connection has not had explained.
func (c *client) explain(ctx context.Context, text privacy.Clean, r *privacy.Redactor) (privacy.Clean, error) {
	c.telling.Lock()
	defer c.telling.Unlock()
	if c.told == nil || c.toldIn != r.Mode() || len(c.told) > maxTold {
		c.told, c.toldIn = vault.Told{}, r.Mode()
	}
	legend, explained, err := c.agent.vault.Legend(ctx, r, text, c.told)
	maps.Copy(c.told, explained)
	if legend.String() == "" {
		return text, err
	}
	return privacy.Join(text, privacy.Fixed("\n"), legend), err
}
