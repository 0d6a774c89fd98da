package main

import "testing"

func TestTheVersionNamesTheReleaseAndWhatItWasBuiltFrom(t *testing.T) {
	for stamp, want := range map[string]string{
		"v0.9.9":                                   "v0.9.9",
		"v0.9.10-0.20270102130000-0123456789ab":    "v0.9.10-0.20270102130000-0123456789ab",
		"v0.0.0-20270102130000-0123456789ab":       "v" + newestRelease + "+0123456789ab",
		"v0.0.0-20270102130000-0123456789ab+dirty": "v" + newestRelease + "+0123456789ab.dirty",
		"(devel)": "v" + newestRelease + "+source",
	} {
		if got := versionFrom(stamp); got != want {
			t.Errorf("%s gives %s, want %s", stamp, got, want)
		}
	}
}
