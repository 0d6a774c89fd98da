package export

import (
	"strconv"
	"strings"
	"time"
)

// zoneHours holds the offsets that Java's zone abbreviations stand for.
// time.Parse would silently read those that are not local as UTC.
var zoneHours = map[string][]float64{
	"Z": {0}, "UT": {0}, "UTC": {0}, "GMT": {0},
	"WET": {0}, "WEST": {1}, "CET": {1}, "CEST": {2}, "MET": {1}, "MEST": {2}, "EET": {2}, "EEST": {3}, "MSK": {3}, "TRT": {3},
	"WAT": {1}, "CAT": {2}, "SAST": {2}, "EAT": {3}, "IDT": {3}, "IRST": {3.5}, "PKT": {5}, "NPT": {5.75}, "BDT": {6},
	"ICT": {7}, "WIB": {7}, "WITA": {8}, "WIT": {9}, "SGT": {8}, "MYT": {8}, "HKT": {8}, "PHT": {8}, "JST": {9}, "KST": {9},
	"AWST": {8}, "ACST": {9.5}, "ACDT": {10.5}, "AEST": {10}, "AEDT": {11}, "NZST": {12}, "NZDT": {13},
	"NST": {-3.5}, "NDT": {-2.5}, "ADT": {-3}, "EST": {-5}, "EDT": {-4}, "MST": {-7}, "MDT": {-6}, "PDT": {-7},
	"AKST": {-9}, "AKDT": {-8}, "HST": {-10},
	"BRT": {-3}, "BRST": {-2}, "ART": {-3}, "UYT": {-3}, "CLT": {-4}, "CLST": {-3}, "VET": {-4}, "COT": {-5}, "PET": {-5},

	"IST": {5.5, 2, 1}, "CST": {-6, 8, -5}, "AST": {-4, 3}, "GST": {4, -2},
	"PST": {-8, 8}, "CDT": {-5, -4}, "BST": {1, 6, 11},
}

// zoneOffsets returns what a zone may stand for, or nil if it is unknown.
// With usual, the first of several is by far the most common.
func zoneOffsets(zone string) (offsets []time.Duration, usual bool) {
	i := strings.IndexAny(zone, "+-")
	if i < 0 {
		for _, hours := range zoneHours[zone] {
			offsets = append(offsets, time.Duration(hours*float64(time.Hour)))
		}
		return offsets, zone == "PST" || zone == "CDT" || zone == "BST"
	}
	digits := strings.ReplaceAll(zone[i+1:], ":", "")
	if len(digits) <= 2 {
		digits += "00"
	}
	n, err := strconv.Atoi(zone[i:i+1] + digits)
	if err != nil || n < -1800 || n > 1800 {
		return nil, false
	}
	return []time.Duration{time.Duration(n/100)*time.Hour + time.Duration(n%100)*time.Minute}, false
}
