package export

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

const (
	// maxSkew is how far a server's Date may be from the time of the request.
	maxSkew     = 3 * time.Minute
	maxTimeText = 80
	maxZones    = 64
)

// clock reads the times of one file. It holds the offsets that Date headers
// have settled for zone names, for the entries that have no such header.
type clock map[string]time.Duration

// stamp sets the time of x. When that takes a guess or fails, the text goes into the note.
func (c clock) stamp(x *httpmsg.Exchange, text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	sure := false
	if len(text) <= maxTimeText {
		x.Time, sure = c.read(text, x.Response)
	}
	if !sure {
		addNote(x, "time as written: "+text[:min(len(text), maxTimeText)])
	}
}

func (c clock) read(text string, response []byte) (t time.Time, sure bool) {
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
				c.remember(zone, offset)
				return wall.Add(-offset), true
			}
		}
	}
	if len(walls) != 1 {
		return time.Time{}, false
	}
	if offset, ok := c[zone]; ok {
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

func (c clock) remember(zone string, offset time.Duration) {
	if zone != "" && len(c) < maxZones {
		c[zone] = offset
	}
}

// servedAt ignores the Date of a cached response, which is older than the request.
func servedAt(response []byte) (time.Time, bool) {
	m := httpmsg.Parse(response)
	served, err := http.ParseTime(m.Get("Date"))
	age := m.Get("Age")
	return served, err == nil && (age == "" || age == "0")
}

// sinceEpoch reads seconds or milliseconds, which their size tells apart from 2001 to 2286.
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
var timeOfDay = regexp.MustCompile(`(?:^|[ T])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M\b)? ?([A-Z]{0,5} ?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5}\b)?`)

// wallTimes returns each reading of the date and time, as if in UTC, and the zone as written.
func wallTimes(text string) (walls []time.Time, zone string) {
	text, _, _ = strings.Cut(strings.ToUpper(text), "(") // JavaScript adds the zone's long name
	text = strings.Join(strings.Fields(text), " ")
	m := timeOfDay.FindStringSubmatch(text)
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
	for _, day := range days(strings.Replace(text, m[0], " ", 1)) {
		walls = append(walls, day.Add(sinceMidnight))
	}
	return walls, strings.ReplaceAll(m[6], " ", "")
}

// days returns two readings for a date such as 01/02/2024.
func days(text string) []time.Time {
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
