package export

import (
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
)

func TestTimeSpellings(t *testing.T) {
	want := time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"Sat Mar 14 09:00:00 UTC 2026", "Sat Mar 14 19:00:00 AEST 2026",
		"Sat Mar 14 14:30:00 GMT+05:30 2026", "sat mar 14 05:30:00 gmt-03:30 2026",
		"Sat Mar 14 12:00:00 +03 2026", "2026-03-14T10:00:00.0000000+01:00",
		"2026-03-14 10:00:00+0100", "2026-03-14t09:00z", "2026/03/14 09:00:00 UTC",
		"Sat, 14 Mar 2026 09:00:00 GMT", "Sat Mar 14 2026 10:00:00 GMT+0100 (Central European Time)", "March 14, 2026 4:00:00 AM EST",
		"3/14/2026 6:00 PM JST", "14.03.2026 10:00:00 CET", "1773478800", "1773478800000",
	} {
		var x httpmsg.Exchange
		timeParser{}.setTime(&x, text)
		if !x.Time.Equal(want) || x.Note != "" {
			t.Errorf("%q gives %v, note %q", text, x.Time, x.Note)
		}
	}
}

func TestDateHeaderSettlesDoubt(t *testing.T) {
	const dated = "HTTP/1.1 200 OK\r\nDate: Mon, 02 Mar 2026 09:00:07 GMT\r\n"
	c := timeParser{}
	for _, step := range []struct {
		text, response, want string
		noted                bool
	}{
		{"Mon Mar 02 14:30:00 IST 2026", "", "00:00", true},
		{"Mon Mar 02 11:00:00 IST 2026", dated + "Age: 600\r\n", "00:00", true},
		{"Mon Mar 02 14:30:00 IST 2026", dated, "09:00", false},
		{"Mon Mar 02 14:31:00 IST 2026", "", "09:01", false},
		{"Mon Mar 02 10:00:00 CST 2026", dated, "00:00", true},
		{"Mon Mar 02 14:45:00 XYZ 2026", dated, "09:00", false},
		{"Mon Mar 02 01:00:00 PST 2026", "", "09:00", true},
		{"02/03/2026 09:00:00 UTC", "", "00:00", true},
		{"02/03/2026 09:00:00 UTC", dated, "09:00", false},
		{"2026-03-02T10:00:00", "", "10:00", true},
		{"yesterday", dated, "00:00", true},
	} {
		x := httpmsg.Exchange{Response: []byte(step.response)}
		c.setTime(&x, step.text)
		if x.Time.Format("15:04") != step.want || strings.Contains(x.Note, step.text) != step.noted {
			t.Errorf("%q gives %v, note %q", step.text, x.Time, x.Note)
		}
	}
}
