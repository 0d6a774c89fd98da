//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDemoLeadsFromOneQuestionToAnExposedCellAndAReport(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	p := startProgram(t, 60, 40, "env", "-C", folder, "BELAY_HOME="+folder, program(t, "belay"), "--demo")
	p.reachesThePayoff(folder)
}

// reachesThePayoff follows the demo's own advice, from its first question to a report. Folder is where the demo runs and
// has its home, and must be empty.
func (p pane) reachesThePayoff(folder string) {
	p.Helper()
	p.sees("BALANCED", "what should I look at?")
	p.sends("what should I look at?")
	p.until("the whole answer above its card", func(screen string) bool {
		return strings.Contains(screen, "findings in 20 exchanges: 2 high") && strings.Contains(screen, "y approve")
	})
	p.answers("y")
	p.sees("bob can read alice's /api/orders/1041: finding f11, high", "/grid shows", "/report writes")
	p.seesNo("Esc stop")
	p.sends("/grid")
	p.sees("1 exposed", "/api/orders/1041", "f11", "bob gets alice's answer")
	p.presses("q")
	p.sees("/ commands")
	p.sends("/report")
	p.sees("belay-report.html")
	report, err := os.ReadFile(filepath.Join(folder, "belay-report.html"))
	if err != nil || !strings.Contains(string(report), "bob gets the record of alice") {
		p.Errorf("the report lacks the access flaw: %v", err)
	}
	if written, err := os.ReadDir(folder); err != nil || len(written) != 1 {
		p.Errorf("the demo wrote %v, %v", written, err)
	}
}
