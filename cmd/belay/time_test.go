package main

import (
	"testing"
	"time"
)

var testNow = time.Date(2026, 3, 14, 12, 0, 0, 0, time.FixedZone("", 2*60*60))

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01":                "02-28 22:00:00 24h0m0s",
		" 2026/3/1 ":                "02-28 22:00:00 24h0m0s",
		"2026-03-01 09:30":          "03-01 07:30:00 1m0s",
		"2026-03-01T09:30:05Z":      "03-01 09:30:05 1s",
		"2026-03-01T09:30:05.25Z":   "03-01 09:30:05 1ns",
		"2026-03-01t09:30:05-05:00": "03-01 14:30:05 1s",
		"2026-03-01 09:30 UTC":      "03-01 09:30:00 1m0s",
		"2026-03-01 09:30 +0100":    "03-01 08:30:00 1m0s",
		"9:30":                      "03-14 07:30:00 1m0s",
		"2 PM":                      "03-14 12:00:00 1m0s",
		"Today":                     "03-13 22:00:00 24h0m0s",
		"yesterday at 6:15pm":       "03-13 16:15:00 1m0s",
		"1h30m":                     "03-14 08:30:00 1ns",
		"-2h":                       "03-14 08:00:00 1ns",
		"5 minutes ago":             "03-14 09:55:00 1ns",
		"3d":                        "03-11 10:00:00 1ns",
		"now":                       "03-14 10:00:00 1ns",
	} {
		start, end, err := parseTime(text, testNow)
		if got := start.UTC().Format("01-02 15:04:05 ") + end.Sub(start).String(); err != nil || got != want {
			t.Errorf("%q is %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestAnAmbiguousTimeIsRefused(t *testing.T) {
	for _, text := range []string{
		"", " ", "03/04/2026", "2026-02-30", "25:00", "14", "soon", "2 months ago",
		"2026-03-01 09:30 CET",
	} {
		if start, _, err := parseTime(text, testNow); err == nil {
			t.Errorf("%q is %v", text, start)
		}
	}
}
