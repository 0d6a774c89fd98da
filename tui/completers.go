package tui

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belay/internal/prompts"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/view"
)

// maxMentions is how many exchanges are offered at once.
const maxMentions = 8

// A completer finds completions in the background. If it fails there are none, and sending says why.
type completer func(context.Context) []completion

// completions returns those of a word that are known at once, and a search for more.
func (m *model) completions(before, word string) ([]completion, completer) {
	c, inCommand := commandIn(before)
	switch {
	case before == "" && isCommand(word):
		var all []completion
		for _, c := range commands() {
			all = append(all, completion{"/" + c.name, c.usage(), c.help})
		}
		return startingWith(word, all), nil
	case strings.HasPrefix(word, "@") && (!isCommand(before) || c.name == "prompt"):
		named := []completion{{"@last", "@last", "the newest exchange, after a poll"}, {"@inbox", "@inbox", "the newest in Burp's Organizer"}}
		return startingWith(word, named), func(ctx context.Context) []completion { return m.mentions(ctx, word[1:]) }
	case !inCommand:
		return nil, nil
	}
	_, argument := splitCommand(before)
	if search := m.argumentsOf(c.name, argument); search != nil {
		return nil, func(ctx context.Context) []completion { return startingWith(word, search(ctx)) }
	}
	if argument != "" {
		return nil, nil
	}
	return startingWith(word, c.keywords()), nil
}

// startingWith puts an exact match first.
func startingWith(word string, all []completion) (found []completion) {
	for _, c := range all {
		if strings.EqualFold(c.text, word) {
			found = slices.Insert(found, 0, c)
		} else if strings.HasPrefix(strings.ToLower(c.text), strings.ToLower(word)) {
			found = append(found, c)
		}
	}
	return found
}

// keywords returns what a usage such as "[URL|reset]" spells out in lower case.
func (c command) keywords() (all []completion) {
	first, _, _ := strings.Cut(c.argument, " ")
	for word := range strings.SplitSeq(strings.Trim(first, "[]"), "|") {
		if word != "" && word == strings.ToLower(word) {
			all = append(all, completion{word, "/" + c.name + " " + word, ""})
		}
	}
	return all
}

// argumentsOf returns the search for the names that a command takes after some words, if it has one.
func (m *model) argumentsOf(command, words string) completer {
	kind, listsFiles := map[string]prompts.Kind{"profile": prompts.Profiles, "prompt": prompts.Quick}[command]
	switch {
	case command == "backend" && words == "":
		return func(context.Context) (all []completion) {
			for _, name := range m.Agent.Backends.Names() {
				all = append(all, completion{name, name, ""})
			}
			return all
		}
	case listsFiles && words == "":
		return func(context.Context) (all []completion) {
			list, _ := prompts.Load(kind, m.Paths.Settings)
			for _, e := range list.Entries {
				all = append(all, completion{e.Name, e.Name, summary(e)})
			}
			return all
		}
	}
	return nil
}

// mentions returns the exchanges whose id starts with word, then the newest of each URL that holds its parts.
func (m *model) mentions(ctx context.Context, word string) (all []completion) {
	listed := map[string]bool{}
	for _, s := range m.withIDLike(ctx, word) {
		all, listed[s.Method+s.URL()] = append(all, mentionOf(s)), true
	}
	holding, err := filter.Parse(filterOf(word))
	if err != nil {
		return all
	}
	for s, err := range m.Store.Exchanges.Find(ctx, store.Query{Range: store.Range{NewestFirst: true}, Filter: holding}) {
		if err != nil || len(all) >= maxMentions {
			break
		}
		if !listed[s.Method+s.URL()] {
			all, listed[s.Method+s.URL()] = append(all, mentionOf(s)), true
		}
	}
	return all
}

// withIDLike returns the exchange with an id, and the first few whose id is one digit longer.
func (m *model) withIDLike(ctx context.Context, digits string) (found []store.Summary) {
	id, err := strconv.ParseInt(digits, 10, 59) // ten times it must fit too
	if err != nil || id < 1 {
		return nil
	}
	for _, ids := range [][2]int64{{id, id}, {id * 10, id*10 + maxMentions/2 - 1}} {
		for s, err := range m.Store.Exchanges.Summaries(ctx, store.Range{From: ids[0]}) {
			if err != nil || s.ID > ids[1] {
				break
			}
			found = append(found, s)
		}
	}
	return found
}

// filterOf asks for each part of a word such as post+orders/10, in the URL or as the method.
func filterOf(word string) string {
	var terms []string
	for _, part := range strings.FieldsFunc(word, func(r rune) bool { return r == '+' || r == '/' }) {
		literal := strings.ReplaceAll(regexp.QuoteMeta(part), `"`, `\"`)
		terms = append(terms, fmt.Sprintf(`(~u "%s" | ~m "^%[1]s$")`, literal))
	}
	return strings.Join(terms, " & ")
}

func mentionOf(s store.Summary) completion {
	id := fmt.Sprint("@", s.ID)
	return completion{id, fmt.Sprintf("%s %.10s %.200s", id, s.Method, s.Path), fmt.Sprintf("%s %.100s", view.Status(s.Status), s.Target.Authority())}
}
