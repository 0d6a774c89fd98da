package audit

import (
	"testing"
	"time"

	"belay/internal/activity"
)

func TestAFilterSelectsByTraceToolAndTime(t *testing.T) {
	noon := time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		filter Filter
		tool   string
		want   bool
	}{
		{Filter{}, "url_encode", true},
		{Filter{Trace: " 2A9C "}, "url_encode", true},
		{Filter{Trace: "ffff"}, "url_encode", false},
		{Filter{Tool: " URL_Encode"}, "url_encode", true},
		{Filter{Tool: "url"}, "url_encode", false},
		{Filter{Tool: "made_up"}, "unknown:" + activity.Hash("made_up"), true},
		{Filter{Since: noon, Until: noon.Add(time.Second)}, "url_encode", true},
		{Filter{Since: noon.Add(time.Second)}, "url_encode", false},
		{Filter{Until: noon}, "url_encode", false},
	} {
		record := Record{Record: activity.Record{Time: noon, Trace: "3f2a9c1e", Tool: c.tool}}
		if got := c.filter.Matches(record); got != c.want {
			t.Errorf("%+v on %s: got %t", c.filter, c.tool, got)
		}
	}
}
