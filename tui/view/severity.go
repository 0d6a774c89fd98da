package view

import (
	"belay/internal/finding"
	"belay/internal/screen"
)

// SeverityStyle returns the look of a severity's word or mark.
func SeverityStyle(s finding.Severity) screen.Style {
	return [...]screen.Style{
		finding.Info: screen.Faint, finding.Low: screen.Blue, finding.Medium: screen.Yellow, finding.High: screen.Red | screen.Bold,
	}[s]
}
