package export

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

const (
	// maxSkew is how far a server's Date may be from the time of the request.
	maxSkew     = 3 * time.Minute
	maxTimeText = 80
	maxZones    = 64
)

// A timeParser reads the times of one file. It remembers the offset that a Date header showed for a zone's name, for
// use in the entries that have no such header.
type timeParser map[string]time.Duration

// setTime sets the time of x from text. If that fails or takes a guess, the text goes into the exchange's note.
func (p timeParser) setTime(x *httpmsg.Exchange, text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	sure := false
	if len(text) <= maxTimeText {
		x.Time, sure = p.parse(text, x.Response)
	}
	if !sure {
		addNote(x, "time as written: "+text[:min(len(text), maxTimeText)])
	}
}

func (p timeParser) parse(text string, response []byte) (t time.Time, sure bool) {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return t.UTC(), true
	}
	if t, ok := sinceEpoch(text); ok {
		return t, true
	}
	walls, zone := wallTimes(text)
	offsets, usual := zoneOffsets(zone)
	if len(walls) == 1 && len(offsets) == 1 {
		return walls[0].Add(-offsets[0]), true
	}
	if served, ok := servedAt(response); ok {
		for _, wall := range walls {
			offset := wall.Sub(served).Round(15 * time.Minute)
			possible := slices.Contains(offsets, offset) || offsets == nil && -12*time.Hour <= offset && offset <= 14*time.Hour
			if possible && wall.Add(-offset).Sub(served).Abs() <= maxSkew {
				p.remember(zone, offset)
				return wall.Add(-offset), true
			}
		}
	}
	if len(walls) != 1 {
		return time.Time{}, false
	}
	if offset, ok := p[zone]; ok {
		return walls[0].Add(-offset), true
	}
	switch {
	case usual:
		return walls[0].Add(-offsets[0]), false
	case zone == "":
		return walls[0], false
	}
	return time.Time{}, false
}

func (p timeParser) remember(zone string, offset time.Duration) {
	if zone != "" && len(p) < maxZones {
		p[zone] = offset
	}
}

// servedAt returns the Date of a response. It ignores that of a cached response, which is older than the request.
func servedAt(response []byte) (time.Time, bool) {
	m := httpmsg.Parse(response)
	served, err := http.ParseTime(m.Get("Date"))
	age := m.Get("Age")
	return served, err == nil && (age == "" || age == "0")
}

// sinceEpoch reads seconds or milliseconds since 1970. For the years 2001 to 2286, the number's size tells which it is.
func sinceEpoch(text string) (time.Time, bool) {
	if text[0] < '1' || text[0] > '9' {
		return time.Time{}, false
	}
	n, err := strconv.ParseFloat(text, 64)
	if n < 1e10 {
		n *= 1000
	}
	return time.UnixMilli(int64(n)).UTC(), err == nil && 1e12 <= n && n < 1e13
}

// timeOfDay captures the hour, minute, second, fraction, half of the day and zone.
var timeOfDay = lazyregexp.New(`(?:^|[ T])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M\b)? ?` +
	`([A-Z]{0,5} ?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5}\b)?`)

// wallTimes returns each reading of the date and time, as if in UTC, and the zone as written.
func wallTimes(text string) (walls []time.Time, zone string) {
	text, _, _ = strings.Cut(strings.ToUpper(text), "(") // JavaScript adds the zone's long name
	text = strings.Join(strings.Fields(text), " ")
	m := timeOfDay().FindStringSubmatch(text)
	if m == nil {
		return nil, ""
	}
	number := func(digits string) time.Duration {
		n, _ := strconv.Atoi(digits) // a part that is left out counts as 0
		return time.Duration(n)
	}
	hour, minute, second := number(m[1]), number(m[2]), number(m[3])
	if hour > 23 || minute > 59 || second > 60 {
		return nil, ""
	}
	if m[5] != "" {
		hour %= 12
	}
	if m[5] == "PM" {
		hour += 12
	}
	sinceMidnight := hour*time.Hour + minute*time.Minute + second*time.Second + number((m[4] + "000000000")[:9])
	for _, day := range parseDate(strings.Replace(text, m[0], " ", 1)) {
		walls = append(walls, day.Add(sinceMidnight))
	}
	return walls, strings.ReplaceAll(m[6], " ", "")
}

// parseDate returns each day that text can mean. A date such as 01/02/2024 has two.
func parseDate(text string) []time.Time {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,./-", r) })
	if len(parts) == 4 {
		parts = parts[1:] // the day of the week
	}
	text = strings.Join(parts, " ")
	for _, layout := range []string{"Jan 2 2006", "2006 1 2", "2 Jan 2006", "January 2 2006", "2 January 2006", "2 Jan 06"} {
		if day, err := time.Parse(layout, text); err == nil {
			return []time.Time{day}
		}
	}
	var found []time.Time
	for _, layout := range []string{"1 2 2006", "2 1 2006"} {
		if day, err := time.Parse(layout, text); err == nil && !slices.ContainsFunc(found, day.Equal) {
			found = append(found, day)
		}
	}
	return found
}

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

// zoneOffsets returns the offsets that a zone may stand for, or nil if the zone is unknown. Usual says that the first
// of several offsets is by far the most common.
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
