package accesstest

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/phrase"
	"belay/agent/internal/tools/show"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/privacy"
)

// maxListed is how many cells a result names. The grid has them all.
const maxListed = 40

// A result is the state of the whole test after one card's requests.
type result struct {
	cells    []access.Cell
	findings []finding.Finding
	sent     []send.Sent
	planned  int
	stop     error
}

func (r result) pending() (count int) {
	for _, c := range r.cells {
		if c.Pending {
			count++
		}
	}
	return count
}

// output has a line that sums the test up, one on what is left, and then one for each cell that needs a look.
func (r result) output() tools.Output {
	summary := r.summary()
	var listed []access.Cell
	for _, row := range access.Rows(r.cells) {
		listed = append(listed, slices.DeleteFunc(row, func(c access.Cell) bool {
			return c.Verdict != access.Exposed && c.Verdict != access.Unsure
		})...)
	}
	more := max(0, len(listed)-maxListed)
	listed = listed[:len(listed)-more]
	output := tools.Clipped(func(redactor *privacy.Redactor) privacy.Clean {
		parts := []privacy.Clean{redactor.Text(summary)}
		for _, c := range listed {
			parts = append(parts, redactor.Text(fmt.Sprintf("\n%s: #%d %.20s ", c.Verdict, c.Exchange, c.Method)),
				show.URL(c.Target, c.Path, redactor).Slice(0, show.MaxLine),
				redactor.Text(fmt.Sprintf(" (#%d beside #%d): %s", c.Sent, c.Baseline, c.Reason)))
		}
		if more > 0 {
			parts = append(parts, privacy.Format("\nand %s more", privacy.Number(more)))
		}
		return privacy.Join(parts...)
	})
	for _, c := range listed {
		output.Exchanges = append(output.Exchanges, c.Exchange)
	}
	return output
}

func (r result) summary() string {
	parts := []string{access.Tally(r.cells)}
	if len(r.findings) > 0 {
		parts = append(parts, "findings: "+finding.BySeverity(r.findings))
	}
	parts = append(parts, fmt.Sprintf("sent %d of %d, #%d to #%d", len(r.sent), r.planned, r.sent[0].ID, r.sent[len(r.sent)-1].ID))
	if departures := send.DescribeDepartures(r.sent); departures != "" {
		parts = append(parts, departures)
	}
	text := strings.Join(parts, "; ")
	if r.stop != nil {
		text += "\n" + StoppedPrefix + strings.ReplaceAll(r.stop.Error(), "\n", "; ")
	}
	if pending := r.pending(); pending > 0 {
		text += "\n" + LeftPrefix + phrase.Count(pending, "cell", "cells") + "; the same call or command goes on, after a new card"
	}
	return text
}

// These start the lines of a result that say why the sending ended early, and what is left.
const (
	StoppedPrefix = "it stopped: "
	LeftPrefix    = "still to do: "
)
