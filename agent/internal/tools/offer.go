package tools

import (
	"context"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/privacy"
)

const (
	maxLookedUp = 12 // tools that stay on offer in one chat
	maxFound    = 6  // tools that one look-up describes

	contextForAll = 7000 // tokens of context, below which the usual tools would leave no room for a page
)

// Offered returns the tools that are always offered and those that were looked up, as far as they can run now.
// It says nothing of their tiers. Those that were looked up come last, so that a request starts as the one before it did.
// A model whose context has fewer tokens than they need gets only the essential ones unasked; 0 stands for an unknown size.
func (c *Catalogue) Offered(r *privacy.Redactor, lookedUp []string, contextTokens int) []backend.Tool {
	var always, found []backend.Tool
	for _, t := range c.all() {
		switch unasked := t.Essential || t.AlwaysOffered && (contextTokens == 0 || contextTokens >= contextForAll); {
		case !unasked && !slices.Contains(lookedUp, t.Name) || c.whyUnavailable(t) != nil:
		case unasked:
			always = append(always, t.Offer(r))
		default:
			found = append(found, t.Offer(r))
		}
	}
	return append(always, found...)
}

// Schema returns the schema of the tool that a model calls by this name, and whether there is such a tool.
func (c *Catalogue) Schema(called string, r *privacy.Redactor) (privacy.Schema, bool) {
	t, found := c.find(called)
	if !found {
		return privacy.Schema{}, false
	}
	return t.Offer(r).Schema, true
}

// External returns every tool of the external servers as a model would get it, on offer or not.
func (c *Catalogue) External(r *privacy.Redactor) []backend.Tool {
	external := c.externalTools()
	offers := make([]backend.Tool, len(external))
	for i, t := range external {
		offers[i] = t.Offer(r)
	}
	return offers
}

// Remember adds to the tools that a chat has looked up, dropping the oldest past the bound.
func Remember(lookedUp, found []string) []string {
	lookedUp = append(slices.DeleteFunc(lookedUp, func(name string) bool { return slices.Contains(found, name) }), found...)
	return lookedUp[max(0, len(lookedUp)-maxLookedUp):]
}

type lookUpArgs struct {
	Query string `json:"query,omitempty"`
}

func (c *Catalogue) lookUpTools() []Tool {
	return []Tool{Define(Definition[lookUpArgs]{
		Name: privacy.Fixed("tool_lookup"),
		Description: privacy.Fixed("Find more tools by name or words, " +
			"such as intruder, scanner, collaborator, websocket, organizer, cookie, encode, jwt, users, login. With no query, list all."),
		Tier: gate.Auto, WorksOn: OnBelay, Essential: true,
		Run: func(_ context.Context, args lookUpArgs, run Invocation) (Output, error) {
			if found := c.search(args.Query, run.Redactor); len(found) > 0 {
				return c.describe(found), nil
			}
			return c.names(), nil
		},
	})}
}

// search returns the best matches. It reads descriptions as the model would get them.
func (c *Catalogue) search(query string, r *privacy.Redactor) []Tool {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return strings.ContainsRune(" ,;\n\t", r) })
	scores := map[string]int{}
	var found []Tool
	for _, t := range c.all() {
		offer := t.Offer(r)
		name := strings.ToLower(offer.Name.String())
		description := strings.ToLower(offer.Description.String())
		for _, word := range words[:min(len(words), 20)] {
			switch stem := strings.TrimSuffix(word, "s"); {
			case word == name || strings.EqualFold(word, t.Name):
				scores[t.Name] += 100
			case len(stem) < 3:
			case strings.Contains(name, stem):
				scores[t.Name] += 3
			case strings.Contains(description, stem):
				scores[t.Name]++
			}
		}
		if scores[t.Name] > 0 {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b Tool) int { return scores[b.Name] - scores[a.Name] })
	return found[:min(len(found), maxFound)]
}

// describe tells a model of the tools that it found, and puts on offer those that can run.
func (c *Catalogue) describe(found []Tool) Output {
	reasons := make([]error, len(found))
	output := Clipped(func(r *privacy.Redactor) privacy.Clean {
		var lines []privacy.Clean
		for i, t := range found {
			offer := t.Offer(r)
			lines = append(lines, offer.Name, privacy.Fixed(": "), offer.Description)
			if reasons[i] != nil {
				lines = append(lines, r.Text(" Cannot run now: "+reasons[i].Error()))
			}
			lines = append(lines, privacy.Fixed("\n"))
		}
		return privacy.Join(lines...)
	})
	for i, t := range found {
		reasons[i] = c.whyUnavailable(t)
		if reasons[i] == nil && !t.Essential {
			output.Offers = append(output.Offers, t.Name)
		}
	}
	return output
}

// names lists the tools that a model can look up.
func (c *Catalogue) names() Output {
	more := slices.DeleteFunc(slices.Clone(c.all()), func(t Tool) bool { return t.Essential || c.whyUnavailable(t) != nil })
	return Clipped(func(r *privacy.Redactor) privacy.Clean {
		parts := []privacy.Clean{privacy.Fixed("Look one of these up by name to use it:")}
		for _, t := range more {
			parts = append(parts, privacy.Fixed(" "), t.Offer(r).Name)
		}
		return privacy.Join(parts...)
	})
}
