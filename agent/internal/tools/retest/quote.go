package retest

import (
	"context"
	"slices"
	"strings"

	"belay/agent/internal/tools/show"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

// addQuotes sends each request again whose response a finding quotes, and looks for the quotes. The first is the proof. A
// later one may be a control, such as what the owner gets, so that one which stays only leaves a doubt.
func (b *builder) addQuotes(ctx context.Context, one finding.Finding) error {
	hasQuote := false
	for _, x := range b.evidence(ctx, one.Evidence) {
		quotes := b.quotesIn(x, one)
		if len(quotes) == 0 {
			continue
		}
		isProof := !hasQuote
		hasQuote = true
		b.addReplay(ctx, x, func(again httpmsg.Exchange) reading { return reading{outcome: readQuotes(quotes, x, again, isProof)} })
	}
	if !hasQuote {
		return errNoQuote
	}
	return nil
}

// A quote is some of a response's text, with the way to read a response in which it was found.
type quote struct {
	text string
	read func(httpmsg.Exchange) string
}

// quotesIn returns the quotes of an exchange's response that are really in it. Whoever wrote one may have seen it redacted.
// A model's is never compared with the real text, since the result would confirm a guess.
func (b *builder) quotesIn(x httpmsg.Exchange, one finding.Finding) (quotes []quote) {
	redacted := func(mode privacy.Mode) func(httpmsg.Exchange) string {
		return func(x httpmsg.Exchange) string {
			return string(privacy.WithoutHandles(show.Redact(x, b.source.Redactor.In(mode)).Response.Searchable()))
		}
	}
	readers := []func(httpmsg.Exchange) string{
		redacted(b.source.Redactor.Mode()), redacted(privacy.Balanced), redacted(privacy.Strict),
	}
	if one.WrittenIn == "" && len(one.Drafts) == 0 {
		readers = slices.Insert(readers, 0, func(x httpmsg.Exchange) string {
			response := httpmsg.Parse(x.Response)
			return string(response.Head) + string(response.Readable())
		})
	}
	for _, e := range one.Evidence {
		text := strings.TrimSpace(string(privacy.WithoutHandles([]byte(e.Quote))))
		if e.Exchange != x.ID || e.Part != finding.Response || text == "" {
			continue
		}
		finds := func(read func(httpmsg.Exchange) string) bool { return strings.Contains(read(x), text) }
		if i := slices.IndexFunc(readers, finds); i >= 0 {
			quotes = append(quotes, quote{text: text, read: readers[i]})
		}
	}
	return quotes
}

// changeable matches what may differ between two answers with the same fault: white space, and words with digits, such as times.
var changeable = lazyregexp.New(`\s+|\w*\d\w*`)

func readQuotes(quotes []quote, earlier, again httpmsg.Exchange, isProof bool) outcome {
	isThere := func(q quote) bool { return strings.Contains(q.read(again), q.text) }
	nearly := func(q quote) bool {
		steady := changeable().ReplaceAllString(q.text, "")
		const enough = 8 // to be the name of a field whose token has changed
		return len(steady) > min(enough, len(q.text)/2) &&
			strings.Contains(changeable().ReplaceAllString(q.read(again), ""), steady)
	}
	switch {
	case isThere(quotes[0]) && isProof:
		return decided(stillThere, again.ID, "#%d has what is quoted from #%d", again.ID, earlier.ID)
	case isThere(quotes[0]):
		return cannotTell("#%d still has what is quoted from #%d, but only the first quote counts as proof: "+
			"a later one may be there for comparison", again.ID, earlier.ID)
	case slices.ContainsFunc(quotes, isThere):
		return cannotTell("#%d has only some of what is quoted from #%d; compare the two", again.ID, earlier.ID)
	case slices.ContainsFunc(quotes, nearly):
		return cannotTell("#%d has what is quoted from #%d, with other numbers; compare the two", again.ID, earlier.ID)
	}
	return decided(fixed, again.ID, "#%d got %d, and lacks what is quoted from #%d",
		again.ID, httpmsg.Parse(again.Response).Status(), earlier.ID)
}
