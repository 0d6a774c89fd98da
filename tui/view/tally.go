package view

import (
	"fmt"
	"strings"

	"belay/internal/finding"
)

// BySeverity counts findings, as in "1 high, 3 low".
func BySeverity(found []finding.Finding) string {
	counts := map[finding.Severity]int{}
	for _, f := range found {
		counts[f.Severity]++
	}
	var parts []string
	for severity := finding.High; severity >= finding.Info; severity-- {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	return strings.Join(parts, ", ")
}
