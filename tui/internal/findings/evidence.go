package findings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/evidence"
	"belay/internal/finding"
	"belay/tui/internal/document"
	"belay/tui/internal/ui"
)

// withEvidence returns an action that reads the chosen finding with its evidence, and calls use in the background.
func (f *Findings) withEvidence(use func(finding.Finding) ui.Intent) ui.Action {
	return f.onFinding(func(s ui.State, chosen finding.Finding) ui.Intent {
		return ui.Run(func() ui.Intent {
			whole, err := f.store.Get(f.ctx, chosen.ID)
			if err != nil {
				return ui.IfStillIn(s.Focus, ui.Flash(err.Error()))
			}
			return ui.IfStillIn(s.Focus, use(whole))
		})
	})
}

// attachWithEvidence puts only ids into the draft, where a finding's own text could attach an exchange or be a command.
func attachWithEvidence(f finding.Finding) ui.Intent {
	const most = 2 // enough for a request and its baseline; the finding itself quotes the others
	var ids []int64
	for _, e := range f.Evidence {
		if len(ids) < most && !slices.Contains(ids, e.Exchange) {
			ids = append(ids, e.Exchange)
		}
	}
	return ui.Attach{Finding: f.ID, Exchanges: ids}
}

// openEvidence returns the action that opens the exchange of the nth proof, counted from 0, at its quote.
func (f *Findings) openEvidence(n int) ui.Action {
	return func(s ui.State) ui.Intent {
		var proofs []evidence.Proof
		if s.Focus == opened {
			proofs = f.reader.entry.Proofs
		}
		return f.withEvidence(func(whole finding.Finding) ui.Intent {
			e, found := nthEvidence(whole, proofs, n)
			if !found {
				return ui.Flash(fmt.Sprintf("f%d has no evidence %d", whole.ID, n+1))
			}
			return f.openAtQuote(e)
		})(s)
	}
}

// nthEvidence returns what the nth proof points at. The first is known before the proofs are.
func nthEvidence(f finding.Finding, proofs []evidence.Proof, n int) (finding.Evidence, bool) {
	switch {
	case n == 0 && len(f.Evidence) > 0:
		return f.Evidence[0], true
	case n >= len(proofs):
		return finding.Evidence{}, false
	}
	if i := slices.IndexFunc(f.Evidence, func(e finding.Evidence) bool { return e.Exchange == proofs[n].Exchange }); i >= 0 {
		return f.Evidence[i], true
	}
	return finding.Evidence{Exchange: proofs[n].Exchange}, true
}

func (f *Findings) openAtQuote(e finding.Evidence) ui.Intent {
	x, err := f.exchanges.Get(f.ctx, e.Exchange)
	if err != nil {
		return ui.Flash(err.Error())
	}
	search := searchFor(f.ctx, document.Of(x, document.Pretty), e)
	return ui.OpenExchange{ID: e.Exchange, Search: search, AtResponse: e.Part == finding.Response}
}

// searchFor returns the longest piece of a quote that the document holds. The whole quote may not
// be there, since the document indents JSON, and has a secret where the quote has its marker.
func searchFor(ctx context.Context, doc document.Document, e finding.Evidence) string {
	const tries = 12
	indented := strings.ReplaceAll(e.Quote, `":`, `": `)
	var pieces []string
	for _, cuts := range []string{"\r\n", "\r\n{}[],", "\r\n{}[],\" "} {
		for _, text := range []string{e.Quote, indented} {
			pieces = append(pieces, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(cuts, r) })...)
		}
	}
	slices.SortFunc(pieces, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	pieces = slices.Compact(pieces)
	var from document.Place
	if e.Part == finding.Response {
		from = doc.Response()
	}
	for _, piece := range pieces[:min(len(pieces), tries)] {
		if found := doc.Find(ctx, piece, from, 0); found.Count > 0 && doc.InResponse(found.Start()) == doc.InResponse(from) {
			return piece
		}
	}
	return ""
}
