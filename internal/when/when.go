// Package when reads a time as people type it.
package when

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Examples has one of each form.
const Examples = `2026-03-14, "2026-03-14 09:30", 2026-03-14T09:30:00Z, 09:30, 2pm, today, "yesterday 18:00", 90m or "3 days ago"`

const day = 24 * time.Hour

var (
	errUnknown = errors.New("that is not a time that belay knows; write it like " + Examples)

	counted = regexp.MustCompile(`^(\d{1,4}) ?(second|sec|s|minute|min|m|hour|hr|h|day|d|week|w)s?$`)
	dated   = regexp.MustCompile(`^(today|yesterday|\d{4}[-/.]\d\d?[-/.]\d\d?)(?:(?:t| at | )(.+))?$`)
)

// Parse returns the stretch that text names, such as a day or a minute; its end is not part of it.
// A date with the day or the month first is refused, as it could mean either.
func Parse(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if back, ok := ago(text); ok {
		return now.Add(-back), now.Add(time.Nanosecond - back), nil
	}
	date, clock := "today", text
	if match := dated.FindStringSubmatch(text); match != nil {
		date, clock = match[1], match[2]
	}
	switch date {
	case "today":
		date = now.Format(time.DateOnly)
	case "yesterday":
		date = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	date = strings.NewReplacer("/", "-", ".", "-").Replace(date)
	if start, err = time.ParseInLocation("2006-1-2", date, now.Location()); err != nil || text == "" {
		return start, end, errUnknown
	}
	if clock == "" {
		return start, start.AddDate(0, 0, 1), nil
	}
	return at(date, clock, now.Location())
}

func ago(text string) (time.Duration, bool) {
	text = strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-")
	if back, err := time.ParseDuration(text); err == nil || text == "now" {
		return back, true
	}
	match := counted.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	count, _ := strconv.Atoi(match[1]) // four digits always fit
	unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}[match[2][0]]
	return time.Duration(count) * unit, true
}

func at(date, clock string, zone *time.Location) (start, end time.Time, err error) {
	clock = strings.ToUpper(strings.NewReplacer(" ", "", "utc", "z", "gmt", "z").Replace(clock))
	for layout, length := range map[string]time.Duration{"15:04:05": time.Second, "15:04": time.Minute, "3:04PM": time.Minute, "3PM": time.Minute} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if start, err := time.ParseInLocation("2006-1-2 "+layout+offset, date+" "+clock, zone); err == nil {
				if start.Nanosecond() > 0 {
					length = time.Nanosecond
				}
				return start, start.Add(length), nil
			}
		}
	}
	return start, end, errUnknown
}
