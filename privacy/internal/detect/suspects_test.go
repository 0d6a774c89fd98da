package detect

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/privacy/internal/detect/detecttest"
)

func countSuspects(input string) int { return len(slices.Collect(Suspects([]byte(input)))) }

func TestOnlyUnexplainedRandomWordsAreSuspects(t *testing.T) {
	const token = "Zq8xLp2Vn4Rt7Ys1" + "Kd9Fg3Hj6Mw0Bc5A"
	for want, cases := range [][]string{
		0: {
			"X-Request-Id: @", `ETag: W/"@"`, `{"userId":"@"}`, "/js/@.js", `integrity="sha384-@"`, "?state=@", `{"n":"@"}`,
			"x-amz-id-2: +@", `Report-To: {"url":"/r?s=a%2F@"}`, "data:image/png;base64,@@", `name="__VIEWSTATE" value="@"`,
			"commit 4a58b791df6af1d8303e61cd7bd5d47e446fcec2 of 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
			detecttest.LettersAndDigits,
			"getElementsByTagNameNS2FromTheWholeDocument cus_NffrFeUfNV2Hib",
			base64.StdEncoding.EncodeToString([]byte(`{"page":2,"sort":"by the newest first"}`)),
		},
		1: {"X-Magic: @", `{"blob":"@"}`, "use @ there", "/hook/@", "a=%22@%22", `init("@")`},
	} {
		for _, c := range cases {
			if got := countSuspects(strings.ReplaceAll(c, "@", token)); got != want {
				t.Errorf("%s has %d suspects, want %d", c, got, want)
			}
		}
	}
}

func TestTheTripwireSeldomMissesAToken(t *testing.T) {
	const tries = 5000
	random := rand.New(rand.NewPCG(6, 6))
	missed := 0
	for range tries {
		if countSuspects("X-Magic: "+detecttest.String(random, 32, detecttest.LettersAndDigits)) == 0 {
			missed++
		}
	}
	if missed > tries/1000 {
		t.Errorf("it missed %d of %d", missed, tries)
	}
}
