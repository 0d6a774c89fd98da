package privacy

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

// answered returns an exchange whose response has this type and body.
func answered(request, mediaType, body string) httpmsg.Exchange {
	return httpmsg.Exchange{Request: []byte(request), Response: []byte(response(mediaType, body))}
}

const anyRequest = "GET / HTTP/1.1\r\n\r\n"

// readAfterLearning returns each exchange as a model gets it, once the engagement has learned from them all.
func readAfterLearning(t *testing.T, o Options, traffic ...httpmsg.Exchange) (shown []string) {
	t.Helper()
	o.Known = &Known{}
	for _, x := range traffic {
		for _, s := range new(SightingFinder).InExchange(x) {
			if s.Learnable() {
				o.Known.Add(s)
			}
		}
	}
	for _, x := range traffic {
		_, request, response := mustRedactor(t, o).Exchange(x)
		shown = append(shown, request.String()+response.String())
	}
	return shown
}

func TestTheEngagementDecidesWhetherARandomValueIsAnID(t *testing.T) {
	t.Parallel()
	value := seeded.Token("value")
	bare := answered(anyRequest, "text/html", "<td>"+value+"</td>")
	asID := answered(anyRequest, "application/json", `{"id":"`+value+`"}`)
	asTag := answered("GET / HTTP/1.1\r\nIf-None-Match: "+value+"\r\n\r\n", "text/plain", "")
	asCredential := answered("GET / HTTP/1.1\r\nAuthorization: Token "+value+"\r\n\r\n", "text/plain", "")
	for name, c := range map[string]struct {
		traffic []httpmsg.Exchange
		stays   bool
	}{
		"with no evidence":            {[]httpmsg.Exchange{bare}, false},
		"an id before":                {[]httpmsg.Exchange{asID, bare}, true},
		"an id afterwards":            {[]httpmsg.Exchange{bare, asID}, true},
		"harmless in its exchange":    {[]httpmsg.Exchange{{Request: asTag.Request, Response: bare.Response}}, true},
		"harmless only in another":    {[]httpmsg.Exchange{asTag, bare}, false},
		"an id, and later a password": {[]httpmsg.Exchange{asID, bare, asCredential}, false},
	} {
		for _, shown := range readAfterLearning(t, Options{Mode: Balanced}, c.traffic...) {
			if strings.Contains(shown, value) != c.stays {
				t.Errorf("%s: got %q", name, shown)
			}
		}
	}
}

func TestAModelCannotUncoverAValueByHavingItRepeatedAsAnID(t *testing.T) {
	t.Parallel()
	value := seeded.Token("value")
	sent := answered("GET /?id="+value+" HTTP/1.1\r\n\r\n", "application/json", `{"id":"`+value+`"}`)
	sent.Draft = httpmsg.Draft{Text: "GET /?id=[REDACTED:k3f7a2mq4x] HTTP/1.1\r\n\r\n", Provenance: Balanced.String()}
	for _, shown := range readAfterLearning(t, Options{Mode: Balanced}, answered(anyRequest, "text/plain", value), sent) {
		if strings.Contains(shown, value) {
			t.Errorf("got %q", shown)
		}
	}
}

func TestAModelSeesItsOwnPayloadComeBack(t *testing.T) {
	t.Parallel()
	mark, mail := seeded.Token("mark"), "probe@attacker.test"
	request := "GET /?q=" + mark + "&to=" + mail + " HTTP/1.1\r\n\r\n"
	sent := answered(request, "text/html", "<p>"+mark+" for "+mail+"</p>")
	sent.Draft = httpmsg.Draft{Text: request, Provenance: Balanced.String()}
	shown := readAfterLearning(t, Options{Mode: Balanced}, sent, answered(anyRequest, "text/html", "<p>"+mark+"</p>"))
	if strings.Count(shown[0], mark) != 2 || strings.Count(shown[0], mail) != 2 || !strings.Contains(shown[1], mark) {
		t.Errorf("got %q", shown)
	}
}

func TestAWellKnownPasswordIsHiddenOnlyWhereItIsOne(t *testing.T) {
	t.Parallel()
	for password, page := range map[string]string{
		"000000": "color:#000000", "123456": "/customers/123456/", "Password1": `<input name="password1">`, "admin123": "by admin123",
	} {
		login := answered("GET /?password="+password+" HTTP/1.1\r\n\r\n", "text/html", page)
		if shown := readAfterLearning(t, Options{Mode: Balanced}, login)[0]; !strings.Contains(shown, "password=[REDACTED:") ||
			!strings.HasSuffix(shown, page) {
			t.Errorf("got %q", shown)
		}
	}
}

func TestTheRequestNamesTheSecretInItsAnswer(t *testing.T) {
	t.Parallel()
	const form = "POST /ajax HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n"
	value := "e13" + "68bfa32"
	for request, hidden := range map[string]bool{
		form + "action=generate-password":               true,
		"GET /ajax?action=rest-nonce HTTP/1.1\r\n\r\n":  true,
		"POST /api/token/rotate HTTP/1.1\r\n\r\n":       true,
		form + "action=latest-commit":                   false,
		"GET /token/owner?action=list HTTP/1.1\r\n\r\n": false,
	} {
		for _, body := range []string{value, `{"success":true,"data":"` + value + `"}`} {
			shown := readAfterLearning(t, Options{Mode: Balanced}, answered(request, "text/plain", body))[0]
			if strings.Contains(shown, value) == hidden {
				t.Errorf("got %q", shown)
			}
		}
	}
}

func TestACaptionIsAPasswordInARequest(t *testing.T) {
	t.Parallel()
	const captions = `{"username":"Username","password":"Password"}`
	login := answered("POST / HTTP/1.1\r\n\r\n"+captions, "application/json", captions)
	shown := readAfterLearning(t, Options{Mode: Balanced}, login)[0]
	if strings.Count(shown, captions) != 1 || !strings.HasSuffix(shown, captions) {
		t.Errorf("got %q", shown)
	}
}

func TestADataURLLosesOnlyWhatIsHiddenInIt(t *testing.T) {
	t.Parallel()
	const filler = `,"name":"The shop of oak shelves, with two doors and a long description"}`
	encoded := base64.StdEncoding.EncodeToString([]byte(`{"start_url":"https://www.shop.example/"` + filler))
	got := mustRedactor(t, Options{Mode: Strict}).Text("data:application/json;base64," + encoded).String()
	if want := "data:application/json;base64," + encoded[:28] + "[REDACTED]" + encoded[52:]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPictureIsHiddenOnlyOnAPageThatSetsUpAnAuthenticator(t *testing.T) {
	t.Parallel()
	noise := func(size int) (out string) {
		for len(out) < size {
			sum := sha256.Sum256([]byte(out))
			out += string(sum[:])
		}
		return out
	}
	const png = "\x89PNG\r\n\x1a\n"
	for _, picture := range []struct{ mediaType, content string }{
		{"image/png", png + noise(3000)},
		{"image/png", png + noise(30_000)},
		{"image/svg+xml", `<svg><path d="` + strings.Repeat("M4,4H5V5H4z", 2000) + `"/></svg>`},
	} {
		image := `<img src="data:` + picture.mediaType + ";base64,"
		encoded := base64.StdEncoding.EncodeToString([]byte(picture.content))
		redactor := mustRedactor(t, Options{Mode: Balanced})
		got := redactor.Text("Scan the QR code." + image + encoded + `">`).String()
		if !strings.HasSuffix(got, image+`[REDACTED]">`) {
			t.Errorf("%s of %d bytes became %.120q", picture.mediaType, len(picture.content), got)
		}
		if page := "Our logo." + image + encoded + `">`; redactor.Text(page).String() != page {
			t.Errorf("%s of %d bytes is hidden on an ordinary page", picture.mediaType, len(picture.content))
		}
	}
}
