package privacy

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func loginExchange() httpmsg.Exchange {
	return httpmsg.Exchange{
		ID:       7,
		Target:   httpmsg.Target{Host: "shop.example"},
		Request:  []byte("GET /in?password=Summer%402024 HTTP/1.1\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nSet-Cookie: sid=" + seeded.Token("sid") + "\r\n\r\n"),
	}
}

func TestSightingsSayWhereEachValueStood(t *testing.T) {
	t.Parallel()
	var got []string
	for _, s := range new(SightingFinder).InExchange(loginExchange()) {
		if s.Kind != Host && s.Place.Encoding != "" {
			got = append(got, fmt.Sprintf("%s: %v of #%d", s.Value(), s.Place, s.Exchange))
		}
	}
	want := []string{"Summer@2024: password in the URL of #7", seeded.Token("sid") + ": the cookie sid of #7"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNothingThatAModelWroteIsSighted(t *testing.T) {
	t.Parallel()
	x := loginExchange()
	x.Draft = httpmsg.Draft{Text: string(x.Request), Provenance: "BALANCED"}
	x.Response = append(x.Response, `{"password":"Summer@2024"}`...)
	var kinds []Kind
	for _, s := range new(SightingFinder).InExchange(x) {
		kinds = append(kinds, s.Kind)
	}
	if !slices.Equal(kinds, []Kind{Cookie, Host}) {
		t.Errorf("got the kinds %v", kinds)
	}
}

func TestCopiesAreFoundAndErasedUnderEncodings(t *testing.T) {
	t.Parallel()
	finder := NewCopyFinder(new(SightingFinder).InExchange(loginExchange()))
	text := "a Summer&#64;2024 b " + base64.StdEncoding.EncodeToString([]byte("is "+seeded.Token("sid")))
	var got []string
	finder.InText(text, func(s Sighting) { got = append(got, s.Spelling) })
	if !slices.Contains(got, "Summer@2024") || !slices.Contains(got, seeded.Token("sid")) {
		t.Errorf("found %q", got)
	}
	if erased := finder.Erase(text); erased != "a "+Erased+" b "+Erased {
		t.Errorf("got %q", erased)
	}
}

func TestTheLegendDescribesATokenButNotAPassword(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Balanced, Known: &Known{}})
	_, request, response := r.Exchange(loginExchange())
	text := Join(request, response)
	var legend string
	for _, hidden := range text.Hidden() {
		legend += r.SecretLegend("h", []Sighting{hidden.Sighting}, text).String()
	}
	if legend != "h: a password\nh: a cookie, first seen in #7 as sid; 26 characters, letters and digits\n" {
		t.Errorf("got %q", legend)
	}
}
