package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"belay/internal/lazyregexp"
)

// timeExamples shows each form that parseTime reads.
const timeExamples = `2026-03-14, "2026-03-14 09:30", 2026-03-14T09:30:00Z, 09:30, 2pm, ` +
	`today, "yesterday 18:00", 90m or "3 days ago"`

var (
	errUnknownTime = errors.New("that is not a time that belay knows; write it like " + timeExamples)

	countOfUnits = lazyregexp.New(`^(\d{1,4}) ?(second|sec|s|minute|min|m|hour|hr|h|day|d|week|w)s?$`)
	dateAndClock = lazyregexp.New(`^(today|yesterday|\d{4}[-/.]\d\d?[-/.]\d\d?)(?:(?:t| at | )(.+))?$`)
)

// parseTime reads a time as people type it. It returns the span that the text names, such as a day or a minute, whose end
// is not part of it. It refuses a date that starts with the day or the month, as that could mean either.
func parseTime(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if back, ok := parseTimeAgo(text); ok {
		return now.Add(-back), now.Add(time.Nanosecond - back), nil
	}
	date, clock := "today", text
	if match := dateAndClock().FindStringSubmatch(text); match != nil {
		date, clock = match[1], match[2]
	}
	switch date {
	case "today":
		date = now.Format(time.DateOnly)
	case "yesterday":
		date = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	date = strings.NewReplacer("/", "-", ".", "-").Replace(date)
	start, err = time.ParseInLocation("2006-1-2", date, now.Location())
	if err != nil || text == "" {
		return start, end, errUnknownTime
	}
	if clock == "" {
		return start, start.AddDate(0, 0, 1), nil
	}
	return parseClock(date, clock, now.Location())
}

// parseTimeAgo reads how long ago something was, such as "90m" or "3 days ago".
func parseTimeAgo(text string) (time.Duration, bool) {
	text = strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-")
	if back, err := time.ParseDuration(text); err == nil || text == "now" {
		return back, true
	}
	match := countOfUnits().FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	const day = 24 * time.Hour
	count, _ := strconv.Atoi(match[1]) // four digits always fit
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}
	return time.Duration(count) * units[match[2][0]], true
}

// parseClock returns the span that a time of day names on a date.
func parseClock(date, clock string, zone *time.Location) (start, end time.Time, err error) {
	clock = strings.ToUpper(strings.NewReplacer(" ", "", "utc", "z", "gmt", "z").Replace(clock))
	lengths := map[string]time.Duration{"15:04:05": time.Second, "15:04": time.Minute, "3:04PM": time.Minute, "3PM": time.Minute}
	for layout, length := range lengths {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if start, err := time.ParseInLocation("2006-1-2 "+layout+offset, date+" "+clock, zone); err == nil {
				if start.Nanosecond() > 0 {
					length = time.Nanosecond
				}
				return start, start.Add(length), nil
			}
		}
	}
	return start, end, errUnknownTime
}
