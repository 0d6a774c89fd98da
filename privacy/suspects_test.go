package privacy

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheTripwireDoesNotCryWolf(t *testing.T) {
	const random = "Zq8xLp2Vn4Rt7Ys1" + "Kd9Fg3Hj6Mw0Bc5A"
	r, _ := New(Options{Mode: Balanced, Known: &Known{}})
	for form, want := range map[string]int{
		"X-Magic: @": 1, `{"blob":"@"}`: 1, "use @ there": 1, "/hook/@": 1, "a=%22@%22": 1, `init("@")`: 1,
		"X-Request-Id: @": 0, `ETag: W/"@"`: 0, `{"userId":"@"}`: 0, "/js/@.js": 0, `integrity="sha384-@"`: 0, "?state=@": 0, `{"n":"@"}`: 0,
		"x-amz-id-2: +@": 0, `Report-To: {"url":"/r?s=a%2F@"}`: 0, "data:image/png;base64,@@": 0, "token=@": 0, `name="__VIEWSTATE" value="@"`: 0,
		"commit 4a58b791df6af1d8303e61cd7bd5d47e446fcec2 of 3f2504e0-4f89-41d3-9a0c-0305e82c3301": 0,
		smallLetters + capitalLetters + decimalDigits:                                             0,
		"getElementsByTagNameNS2FromTheWholeDocument cus_NffrFeUfNV2Hib":                          0,
		base64.StdEncoding.EncodeToString([]byte(`{"page":2,"sort":"by the newest first"}`)):      0,
	} {
		if got := r.Text(strings.ReplaceAll(form, "@", random)).Suspects(); len(got) != want {
			t.Errorf("%s: %q", form, got)
		}
	}
	if r.mode = Off; len(r.Text("X-Magic: "+random).Suspects()) > 0 {
		t.Error("the tripwire is set in OFF")
	}
}

func TestTheTripwireSeldomMissesAToken(t *testing.T) {
	const tries = 5000
	r, random, missed := mustRedactor(t, Options{Mode: Balanced, Known: &Known{}}), rand.New(rand.NewPCG(6, 6)), 0
	for range tries {
		if len(r.Text("X-Magic: "+madeUp(random, 32, smallLetters+capitalLetters+decimalDigits)).Suspects()) == 0 {
			missed++
		}
	}
	if missed > tries/1000 {
		t.Errorf("it missed %d of %d", missed, tries)
	}
}

func TestScriptsStayReadable(t *testing.T) {
	for _, code := range []string{
		`{key:"isSignedIn",value:f},{key:"markAllAsSeen"}`, `a?r.withCredentials=!0:b`, `n.prototype.test=f`,
		`emit("error-refresh-token","notifications-error")`, `/get?key1=value1`,
	} {
		if got := (&Redactor{}).Text(code).String(); got != code {
			t.Errorf("%s became %s", code, got)
		}
	}
}

func TestAPatternIsFoundInsideACredentialInOff(t *testing.T) {
	r, _ := New(Options{Mode: Off, Patterns: []string{`ACME-\d+`}})
	if got := r.Text("Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("al:ACME-12345678"))).String(); got != "Authorization: Basic [REDACTED]" {
		t.Error(got)
	}
}
