package privacy

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const customerRecord = `{"id":7,"username":"ysolde","name":"Ysolde Marchetti","email":"y.m+shop@mailbox.test",` +
	`"phone":"+44 7700 900417","address":"14 Tanners Wynd, Eastmere","card":"5555 5555 5555 4444",` +
	`"iban":"GB82WEST12345698765432","ssn":"QQ123456C","dob":"1984-03-19","plan":"Oak Shelf"}`

func TestPersonalDataGetsTypedStandInsUnlessItIsKept(t *testing.T) {
	t.Parallel()
	const want = `{"id":7,"username":"ysolde","name":"[NAME]","email":"[EMAIL]","phone":"[PHONE]","address":"[ADDRESS]",` +
		`"card":"[CARD]","iban":"[IBAN]","ssn":"[NATIONAL_ID]","dob":"[BIRTH_DATE]","plan":"Oak Shelf"}`
	for _, mode := range []Mode{Strict, Balanced} {
		if got := mustRedactor(t, Options{Mode: mode}).Text(customerRecord).String(); got != want {
			t.Errorf("%v: got %s", mode, got)
		}
	}
	for _, o := range []Options{{Mode: Off}, {Mode: Balanced, KeepPersonal: true}} {
		got := readAfterLearning(t, o, answered(anyRequest, "application/json", customerRecord))[0]
		if !strings.HasSuffix(got, customerRecord) {
			t.Errorf("%+v: got %s", o, got)
		}
	}
}

func TestPersonalDataIsHiddenWhereverItIsEchoed(t *testing.T) {
	t.Parallel()
	source := answered(anyRequest, "application/json", customerRecord+`{"first_name":"Jane","last_name":"Mark"}`)
	for echo, want := range map[string]string{
		"Welcome, Ysolde Marchetti!":            "Welcome, [NAME]!",
		"MARCHETTI, Ysolde; MarchettiYsolde":    "[NAME], [NAME]; [NAME][NAME]",
		"?q=ysolde+marchetti":                   "?q=[NAME]",
		"Hello, Jane. Janet is not.":            "Hello, [NAME]. Janet is not.",
		"born March 19, 1984 (19.03.1984)":      "born [BIRTH_DATE] ([BIRTH_DATE])",
		"ring 447700900417, ref QQ123456C":      "ring [PHONE], ref [NATIONAL_ID]",
		"/users/ysolde, jane and Mark as read.": "/users/ysolde, jane and Mark as read.",
	} {
		shown := readAfterLearning(t, Options{Mode: Balanced}, source, answered(anyRequest, "text/plain", echo))[1]
		if got := regexp.MustCompile(`:\w{10}\]`).ReplaceAllString(shown, "]"); !strings.HasSuffix(got, "\r\n"+want) {
			t.Errorf("%q became %q", echo, got)
		}
	}
}

func TestEqualPersonalValuesShareAHandleInAnySpelling(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Balanced, Known: &Known{}})
	handles := func(text string) (all []string) {
		for _, hidden := range r.Text(text).Hidden() {
			all = append(all, hidden.Handle)
		}
		return all
	}
	plain := handles(`ann@mailbox.test 5555 5555 5555 4444, +44 7700 900417`)
	if other := handles(`Ann%40Mailbox.test 5555555555554444, +44-7700-900417`); len(plain) != 3 || !slices.Equal(plain, other) {
		t.Errorf("got %q and %q", plain, other)
	}
	if both := handles(`{"last_name":"Marchetti","password":"Marchetti"}`); len(both) != 2 || both[0] == both[1] {
		t.Errorf("the handles show that a password is a name: %q", both)
	}
}

func TestPersonalDataIsRestoredForItsNewPlace(t *testing.T) {
	t.Parallel()
	const (
		jsonHead = "POST / HTTP/1.1\r\nContent-Type: application/json\r\n\r\n"
		formHead = "POST / HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n"
		json     = `{"first_name":"Mary Ann","email":"m.a+shop@mailbox.test","phone":"+44 7700 900417"}`
		form     = "first_name=Mary+Ann&email=m.a%2Bshop%40mailbox.test&phone=%2B44+7700+900417"
	)
	marker := regexp.MustCompile(MarkerPattern)
	for from, to := range map[string]string{jsonHead + json: formHead + form, formHead + form: jsonHead + json} {
		e := newEngagement(t, Balanced)
		markers := marker.FindAllString(e.redactRequest(from), -1)
		masked := newEngagement(t, Balanced).redactRequest(to)
		if got, err := e.restoreRequest(masked); err != nil || got != to || !slices.Equal(markers, marker.FindAllString(masked, -1)) {
			t.Errorf("%q became %q, %v", masked, got, err)
		}
	}
}

func TestOnlyARealMarkerOfPersonalDataStopsARequest(t *testing.T) {
	t.Parallel()
	for body, refused := range map[string]bool{
		"user[email]=a&FORM[NAME]=b&user%5Bname%5D=c": false,
		`{"template":"Dear [NAME], hello"}`:           false,
		"{ user(email:unverified) }":                  false,
		"to=[EMAIL]&n=1":                              true,
		`{"to":"[EMAIL]"}`:                            true,
		"to=[EMAIL:k3f7]":                             true,
		"to=[email:k3f7a2mq4x]":                       true,
		"to=EMAIL:k3f7a2mq4x":                         true,
	} {
		if _, err := newEngagement(t, Balanced).restoreRequest("POST / HTTP/1.1\r\n\r\n" + body); (err != nil) != refused {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestEveryMarkerMatchesThePattern(t *testing.T) {
	t.Parallel()
	whole := regexp.MustCompile("^" + MarkerPattern + "$")
	for kind := Cookie; kind < RecordID; kind++ {
		if !whole.MatchString(Marker(kind, "")) || !whole.MatchString(Marker(kind, "k3f7a2mq4x")) || kind.Noun() == "" {
			t.Errorf("kind %d has the marker %s and the noun %q", kind, Marker(kind, ""), kind.Noun())
		}
	}
}
