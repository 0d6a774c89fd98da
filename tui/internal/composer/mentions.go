package composer

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// maxMentions is how many exchanges are offered at once.
const maxMentions = 8

// Exchanges is where mentions are looked up.
type Exchanges interface {
	Summaries(context.Context, store.Range) iter.Seq2[store.Summary, error]
	Find(context.Context, store.Query) iter.Seq2[store.Summary, error]
}

// mentions returns the exchanges whose id starts with word, and then the newest of each URL that holds the parts of word.
func mentions(ctx context.Context, exchanges Exchanges, word string) (all []ui.Completion) {
	listed := map[string]bool{}
	add := func(s store.Summary) {
		id := fmt.Sprint("@", s.ID)
		listed[s.Method+s.URL()] = true
		all = append(all, ui.Completion{
			Text:  id,
			Label: fmt.Sprintf("%s %.10s %.200s", id, s.Method, s.Path),
			About: fmt.Sprintf("%s %.100s", view.Status(s.Status), s.Target.Authority()),
		})
	}
	for _, s := range withIDLike(ctx, exchanges, word) {
		add(s)
	}
	holding, err := filter.Parse(filterOf(word))
	if err != nil {
		return all
	}
	for s, err := range exchanges.Find(ctx, store.Query{Range: store.Range{NewestFirst: true}, Filter: holding}) {
		if err != nil || len(all) >= maxMentions {
			break
		}
		if !listed[s.Method+s.URL()] {
			add(s)
		}
	}
	return all
}

// withIDLike returns the exchange with an id, and the first few whose id is one digit longer.
func withIDLike(ctx context.Context, exchanges Exchanges, digits string) (found []store.Summary) {
	id, err := strconv.ParseInt(digits, 10, 59) // ten times the id must fit too
	if err != nil || id < 1 {
		return nil
	}
	for _, ids := range []struct{ first, last int64 }{{id, id}, {id * 10, id*10 + maxMentions/2 - 1}} {
		for s, err := range exchanges.Summaries(ctx, store.Range{From: ids.first}) {
			if err != nil || s.ID > ids.last {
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
