package propose

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/openapi"
	"belay/internal/sitemap"
	"belay/internal/sitemap/mention"
	"belay/internal/store"
)

// neighbours are the visited endpoints that a proposal takes its headers and values from.
type neighbours struct {
	exchanges store.Exchanges
	makers    store.Makers
	entries   []sitemap.Entry // the nearest first
	user      string          // whose values are wanted
}

// example returns the nearest whole request of a user's, or else of anyone's. It is the zero exchange if there is none.
func (n neighbours) example(ctx context.Context) (httpmsg.Exchange, error) {
	for _, needsUser := range []bool{true, false} {
		for _, e := range n.entries {
			if needsUser && n.makers.NameOfMaker(e.Example()) == "" {
				continue
			}
			if x, err := n.exchanges.Get(ctx, e.Example()); err != nil || !x.Partial.Request {
				return x, err
			}
		}
	}
	return httpmsg.Exchange{}, nil
}

// requestAt returns the user's best request at an endpoint, or else anyone's.
func (n neighbours) requestAt(ctx context.Context, e sitemap.Entry) (httpmsg.Message, error) {
	own := slices.IndexFunc(e.Exchanges, func(id int64) bool { return n.makers.NameOfMaker(id) == n.user })
	x, err := n.exchanges.Get(ctx, e.Exchanges[max(own, 0)])
	return httpmsg.Parse(x.Request), err
}

// fill gives a mention a path for its template, and the values that the traffic has for its inputs.
func (n neighbours) fill(ctx context.Context, m *mention.Mention, template string) error {
	segments, _ := endpoint.Split(template)
	filled := slices.Clone(segments)
	for i, segment := range segments {
		if !strings.Contains(segment, "{") {
			continue
		}
		value, err := n.segment(ctx, segments, i)
		if err != nil {
			return err
		}
		filled[i] = cmp.Or(value, n.madeUp(segment, m.Inputs))
	}
	m.Path = "/" + strings.Join(filled, "/") + endpoint.Selector(template)
	m.Inputs = slices.Clone(m.Inputs)
	for i, in := range m.Inputs {
		value, err := n.input(ctx, in)
		if err != nil {
			return err
		}
		if value != "" {
			m.Inputs[i].Value, m.JSON = value, withMember(m.JSON, in, value)
		}
	}
	return nil
}

// segment returns what the traffic has for a placeholder: after the same start, else after the same word, else under its name.
func (n neighbours) segment(ctx context.Context, wanted []string, at int) (string, error) {
	isTelling := !slices.Contains([]string{"", "id", "name", "slug", "key", "type"}, endpoint.PlaceholderName(wanted[at]))
	for _, fits := range []func(own []string, i int) bool{
		func(own []string, i int) bool { return i == at && sharedStart(own, wanted) > at },
		func(own []string, i int) bool {
			return i > 0 && at > 0 && own[i-1] == wanted[at-1] && !strings.Contains(own[i-1], "{") && strings.HasPrefix(own[i], "{")
		},
		func(own []string, i int) bool { return isTelling && own[i] == wanted[at] },
	} {
		for _, e := range n.entries {
			own, _ := endpoint.Split(e.Template)
			for i := range own {
				if !fits(own, i) || endpoint.PlaceholderName(own[i]) == "" || endpoint.PlaceholderName(wanted[at]) == "" {
					continue
				}
				request, err := n.requestAt(ctx, e)
				if err != nil {
					return "", err
				}
				if texts, _ := endpoint.Split(request.Path()); i < len(texts) {
					return texts[i], nil
				}
			}
		}
	}
	return "", nil
}

// madeUp fills each placeholder of a segment with the user's name, or with the definition's example.
func (n neighbours) madeUp(segment string, inputs []mention.Input) (filled string) {
	for {
		before, rest, _ := strings.Cut(segment, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return filled + before
		}
		value := openapi.SampleText(name, name)
		if at := slices.IndexFunc(inputs, func(in mention.Input) bool { return in.In == "path" && in.Name == name }); at >= 0 {
			value = cmp.Or(inputs[at].Value, value)
		}
		if slices.Contains([]string{"user", "username", "login", "owner"}, strings.ToLower(name)) {
			value = cmp.Or(n.user, value)
		}
		filled, segment = filled+before+url.PathEscape(value), after
	}
}

// input returns the value that a request nearby has for an input, or "". A secret is never copied to another endpoint.
func (n neighbours) input(ctx context.Context, in mention.Input) (string, error) {
	isSecret := func(word string) bool { return strings.Contains(strings.ToLower(in.Name), word) }
	if in.Optional || in.In == "path" || slices.ContainsFunc([]string{"pass", "pwd", "token", "secret", "key"}, isSecret) {
		return "", nil
	}
	at := slices.IndexFunc(n.entries, func(e sitemap.Entry) bool {
		return slices.Contains(e.Fields, sitemap.Field{In: in.In, Name: in.Name})
	})
	if at < 0 {
		return "", nil
	}
	request, err := n.requestAt(ctx, n.entries[at])
	for p := range request.Params() {
		if p.Name == in.Name && p.Type != httpmsg.InCookie {
			return p.Value, err
		}
	}
	return "", err
}

// withMember sets a string or a number that a JSON body already has.
func withMember(body string, in mention.Input, value string) string {
	path := gjson.Escape(in.Name)
	if in.In == "variable" {
		path = "variables." + path
	} else if in.In != "json" {
		return body
	}
	var err error
	changed := body
	switch was := gjson.Get(body, path).Type; {
	case was == gjson.String:
		changed, err = sjson.Set(body, path, value)
	case was == gjson.Number && gjson.Valid(value) && gjson.Parse(value).Type == gjson.Number:
		changed, err = sjson.SetRaw(body, path, value)
	}
	if err != nil {
		return body
	}
	return changed
}
