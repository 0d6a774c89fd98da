// Package cvss checks and scores CVSS vectors of versions 3.1 and 4.0.
package cvss

import (
	"fmt"
	"strings"

	v31 "github.com/pandatix/go-cvss/31"
	v40 "github.com/pandatix/go-cvss/40"
)

const (
	example31 = "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N"
	example40 = "CVSS:4.0/AV:N/AC:L/AT:N/PR:L/UI:N/VC:H/VI:N/VA:N/SC:N/SI:N/SA:N"
)

// A Score is a vector with what it comes to.
type Score struct {
	Vector string  `json:"vector"` // in its standard spelling
	Score  float64 `json:"score"`  // with any temporal, threat and environmental metrics
	Rating string  `json:"rating"` // none, low, medium, high or critical
}

// Parse scores a vector. It ignores letter case, and space around the vector. Its errors do not quote the vector.
func Parse(vector string) (s Score, err error) {
	// Only the values of Provider Urgency are not in capitals.
	urgencies := strings.NewReplacer("/U:CLEAR", "/U:Clear", "/U:GREEN", "/U:Green", "/U:AMBER", "/U:Amber", "/U:RED", "/U:Red")
	vector = urgencies.Replace(strings.ToUpper(strings.TrimSpace(vector)))
	switch {
	case strings.HasPrefix(vector, "CVSS:3.1/"):
		parsed, err := v31.ParseVector(vector)
		if err != nil {
			return s, fmt.Errorf("the CVSS vector lacks a metric, repeats one or has a wrong value; write it like %s", example31)
		}
		s = Score{Vector: parsed.Vector(), Score: scoreOf31(parsed)}
	case strings.HasPrefix(vector, "CVSS:4.0/"):
		parsed, err := v40.ParseVector(vector)
		if err != nil {
			return s, fmt.Errorf("the CVSS vector lacks a metric or has a wrong value; write it in the order of %s", example40)
		}
		s = Score{Vector: parsed.Vector(), Score: parsed.Score()}
	default:
		return s, fmt.Errorf("a CVSS vector starts with CVSS:3.1/ or CVSS:4.0/, as in %s", example31)
	}
	rating, err := v40.Rating(s.Score) // both versions have the same scale
	s.Rating = strings.ToLower(rating)
	return s, err
}

// scoreOf31 uses the environmental formula only for a vector that has such metrics, since it can differ even where none is set.
func scoreOf31(vector *v31.CVSS31) float64 {
	for metric := range strings.FieldsSeq("CR IR AR MAV MAC MPR MUI MS MC MI MA") {
		if value, _ := vector.Get(metric); value != "X" {
			return vector.EnvironmentalScore()
		}
	}
	return vector.TemporalScore()
}

// String returns the score and its rating, as in "6.5 (medium)".
func (s Score) String() string { return fmt.Sprintf("%.1f (%s)", s.Score, s.Rating) }
