package request

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestFormEditsOnMultipart(t *testing.T) {
	field := func(name, value string) string {
		return `--b|Content-Disposition: form-data; name="` + name + `"||` + value + "|"
	}
	const fileHead = `--b|Content-Disposition: form-data; filename="a.png"; name="file"|Content-Type: image/png||`
	const file, end = fileHead + "\x89PNG\x00\xff\n--bb|--b x|\r|", "--b--|"
	a, empty := field("a", "1"), field("e", "")
	for _, c := range []struct{ body, fields, want string }{
		{a + file + end, `{"a":"x y&\"z\""}`, field("a", `x y&"z"`) + file + end},
		{file + a + end, `{"a":null}`, file + end},
		{a + file + end, `{"n\"":7}`, a + file + field("n%22", "7") + end},
		{a + file + a + end, `{"a":""}`, field("a", "") + file + end},
		{a + file + end, `{"file":"text"}`, a + fileHead + "text|" + end},
		{empty + a + end, `{"e":"v"}`, field("e", "v") + a + end},
		{"preamble|" + a + end + "epilogue", `{"a":2}`, "preamble|" + field("a", "2") + end + "epilogue"},
		{end, `{"a":1}`, a + end},
		{strings.ReplaceAll(a+end, "|", "\n"), `{"a":2,"e":""}`, strings.ReplaceAll(field("a", "2")+empty+end, "|", "\n")},
		{a + end, `{"a":"x\r\n--b--"}`, "error: holds the form's boundary"},
		{a, `{"a":2}`, "error: no whole parts"},
		{"", `{"a":2}`, "error: no whole parts"},
	} {
		r := Request{Headers: []string{"Content-Type: multipart/form-data; boundary=b"}, Body: crlf(c.body)}
		var edits Edits
		if err := json.Unmarshal([]byte(c.fields), &edits.Form); err != nil {
			t.Fatal(err)
		}
		err := edits.Apply(&r)
		if why, fails := strings.CutPrefix(c.want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), why) {
				t.Errorf("%s on %q: %v", c.fields, c.body, err)
			}
		} else if err != nil || r.Body != crlf(c.want) {
			t.Errorf("%s on %q: got %q, %v", c.fields, c.body, r.Body, err)
		}
	}
}
