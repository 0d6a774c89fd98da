package send

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func TestWhatAResponseAsksOfABatch(t *testing.T) {
	const limited = "429 Slow|Retry-After: "
	for responses, want := range map[string]string{
		"200 OK|Retry-After: 9":   "0s <nil>",
		"503 Busy":                "0s <nil>",
		"503 Busy|Retry-After: 2": "2s <nil>",
		limited + "90":            "1m30s <nil>",
		limited + "0":             "1s <nil>",
		limited + "Mon, 02 Mar 2020 09:00:07 GMT|Date: Mon, 02 Mar 2020 09:00:00 GMT": "7s <nil>",
		"429 Slow":       "did not say for how long",
		limited + "soon": "did not say for how long",
		limited + "3600": "a pause of 1h0m0s",
		strings.Repeat(limited+"1\n", maxPauses) + limited + "1":         "after 5 pauses",
		strings.Repeat(limited+"1\n200 OK\n", maxPauses) + limited + "1": "1s <nil>",
	} {
		var pace throttle
		var got string
		for response := range strings.SplitSeq(responses, "\n") {
			got = fmt.Sprint(pace.pauseAfter(httpmsg.Parse([]byte("HTTP/1.1 " + strings.ReplaceAll(response, "|", "\r\n") + "\r\n\r\n"))))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", responses, got, want)
		}
	}
}
