package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/finding"
	"belay/tui/internal/document"
)

// discussedExchanges is enough for a request and its baseline. The finding itself quotes the others.
const discussedExchanges = 2

// withEvidence reads a finding's evidence, and goes on unless the tester has left meanwhile.
func (m *model) withEvidence(id int64, prepare func([]finding.Evidence) result) tea.Cmd {
	from := m.focus
	return func() tea.Msg {
		f, err := m.Store.Findings.Get(m.ctx, id)
		next := flashed(fmt.Sprint(err))
		if err == nil {
			next = prepare(f.Evidence)
		}
		return result(func(m *model) tea.Cmd {
			if m.focus != from {
				return nil
			}
			return next(m)
		})
	}
}

func flashed(text string) result { return act(func(m *model) { m.flash = text }) }

// discussFinding puts only ids into the draft, where a finding's own text could attach an exchange or be a command.
func (m *model) discussFinding(f finding.Finding) tea.Cmd {
	return m.withEvidence(f.ID, func(evidence []finding.Evidence) result {
		var ids []int64
		for _, e := range evidence {
			if len(ids) < discussedExchanges && !slices.Contains(ids, e.Exchange) {
				ids = append(ids, e.Exchange)
			}
		}
		return act(func(m *model) {
			m.composer.insert(fmt.Sprintf(" @f%d", f.ID))
			if m.attach(ids); len(ids) == 0 {
				m.composer.insert(" ")
			}
			m.focus = onComposer
		})
	})
}

func (m *model) openEvidence(id int64, n int) tea.Cmd {
	return m.withEvidence(id, func(evidence []finding.Evidence) result {
		if n >= len(evidence) {
			return flashed(fmt.Sprintf("f%d has no evidence %d", id, n+1))
		}
		e := evidence[n]
		x, err := m.Store.Exchanges.Get(m.ctx, e.Exchange)
		if err != nil {
			return flashed(err.Error())
		}
		sought := searchFor(m.ctx, documentOf(x, document.Pretty), e)
		return func(m *model) tea.Cmd {
			load := m.openExchange(e.Exchange)
			m.detail.atResponse = e.Part == finding.Response
			m.detail.seek.input.set(sought)
			return load
		}
	})
}

// searchFor returns as much of a quote as the view has in one piece: there, JSON is indented, and a marker is its secret.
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
