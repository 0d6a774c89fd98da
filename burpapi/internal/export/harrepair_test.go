package export

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"belay/internal/httpmsg"
)

type object = map[string]any

// headerList takes lines such as "Name: value".
func headerList(lines ...string) []object {
	var list []object
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		list = append(list, object{"name": name, "value": value})
	}
	return list
}

func length(n int) string { return "Content-Length: " + strconv.Itoa(n) }

// entryOf returns a HAR entry with some members of a plain request and response replaced.
func entryOf(request, response object) string {
	asked, answered := object{"method": "POST", "url": "https://a.test/a"}, object{"status": 200}
	maps.Copy(asked, request)
	maps.Copy(answered, response)
	text, _ := json.Marshal(object{"request": asked, "response": answered})
	// No Go string can hold the lone surrogates that Python writes.
	return strings.ReplaceAll(string(text), "SURROGATE", `\udc`)
}

func oneCharacterEach(text string) string {
	var runes []rune
	for _, c := range []byte(text) {
		runes = append(runes, rune(c))
	}
	return string(runes)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

const (
	asJSON, asHTML = "Content-Type: application/json", "Content-Type: text/html"
	asForm         = "Content-Type: application/x-www-form-urlencoded"
	asUpload       = "Content-Type: multipart/form-data; boundary=B"
	inGzip         = "Content-Encoding: gzip"
	inChunks       = "Transfer-Encoding: chunked"

	record     = `{"city":"Łódź"}`
	fileHead   = "--B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.bin\"\r\n\r\n"
	fileEnd    = "\r\n--B--\r\n"
	binaryFile = fileHead + "\x89\xff\x00" + fileEnd
)

func TestHARRequestBodiesAreRestoredOrMarked(t *testing.T) {
	text := func(text string) object { return object{"text": text} }
	params := func(pairs ...string) object { return object{"params": headerList(pairs...)} }
	for _, c := range []struct {
		name     string
		headers  []string
		body     object
		bodySize int
		want     string
		partial  bool
	}{
		{"whole", []string{length(len(record))}, text(record), -1, record, false},
		{"absent, by its length", []string{length(9)}, nil, 0, "", true},
		{"absent, by its size", nil, nil, 9, "", true},
		{"absent, and chunked", []string{inChunks}, nil, -1, "", true},
		{"in a side file", nil, object{"_file": "a.dat"}, -1, "", true},
		{"none", []string{length(0)}, text(""), 0, "", false},
		{"cut, and counted after the cut", []string{length(9)}, text("a=1"), 3, "a=1", true},
		{"cut by the size of a byte-order mark", []string{length(6)}, text("a=1"), 3, "a=1", true},
		{"cut by a byte for each line", []string{length(7)}, text("a\nb\nc"), 5, "a\nb\nc", true},
		{"too long on purpose", []string{length(1)}, text("a=1"), 3, "a=1", false},
		{"replaced by a scrubber", []string{length(3)}, text("a=hidden"), 3, "a=hidden", true},
		{"counted in characters", []string{asJSON}, text(`"é"`), 3, `"é"`, false},
		{"a character for each byte", []string{asJSON, length(len(record))}, text(oneCharacterEach(record)), -1, record, false},
		{"a character for each byte of a file", []string{asUpload, length(len(binaryFile))},
			text(oneCharacterEach(binaryFile)), -1, binaryFile, false},
		{"from Shift JIS", []string{"Content-Type: text/plain; charset=shift_jis", length(2)}, text("東"), 3, "\x93\x8c", false},
		{"with lone surrogates", []string{asJSON, length(3)}, text(`"SURROGATEff"`), 3, "\"\xff\"", false},
		{"with U+FFFD for bytes", []string{length(3)}, text("a\ufffdb"), 5, "a\ufffdb", true},
		{"with U+FFFD, and no length", []string{asUpload}, text("a\ufffdb"), 5, "a\ufffdb", true},
		{"with a U+FFFD of its own", []string{length(5)}, text("a\ufffdb"), 5, "a\ufffdb", false},
		{"indented", []string{asJSON, length(7)}, text("{\n  \"a\": 1\n}"), -1, `{"a":1}`, false},
		{"base64 with no label", []string{length(4)}, text(inBase64("\x00\xff\x01\x02")), -1, "\x00\xff\x01\x02", false},
		{"after headers of its own", []string{length(3)}, text("Content-Type: a/b\r\nContent-Length: 3\r\n\r\na=1"), -1, "a=1", false},
		{"unpacked", []string{inGzip, length(40)}, text(record), len(record), record, true},
		{"still packed", []string{inGzip, length(len(gzipped("a")))}, text(oneCharacterEach(gzipped("a"))), -1, gzipped("a"), false},
		{"unchunked", []string{inChunks}, text("a=1"), 13, "3\r\na=1\r\n0\r\n\r\n", false},
		{"unchunked, and a character for each byte", []string{asJSON, inChunks},
			text(oneCharacterEach(`"é"`)), 4, "4\r\n\"é\"\r\n0\r\n\r\n", false},
		{"unchunked, and from UTF-16", []string{asJSON + "; charset=utf-16le", inChunks}, text(`"12345678"`), 20,
			"14\r\n\"\x001\x002\x003\x004\x005\x006\x007\x008\x00\"\x00\r\n0\r\n\r\n", false},
		{"from Shift JIS, with no size", []string{"Content-Type: text/plain; charset=shift_jis"}, text("東"), -1, "東", true},
		{"the same in any charset", []string{"Content-Type: text/plain; charset=shift_jis"}, text("a=1"), -1, "a=1", false},
		{"not from the charset that it names", []string{"Content-Type: text/plain; charset=iso-8859-1"}, text("東"), -1, "東", false},
		{"unchunked and cut", []string{inChunks}, text("a=1"), 900, "a=1", true},
		{"an upload without its file", []string{asUpload, length(len(binaryFile))},
			text(fileHead + fileEnd), 0, fileHead + fileEnd, true},
		{"the same, with no length", []string{asUpload}, text(fileHead + fileEnd), -1, fileHead + fileEnd, true},
		{"an empty file", []string{asUpload, length(len(fileHead + fileEnd))}, text(fileHead + fileEnd), -1, fileHead + fileEnd, false},
		{"a file that is only named", []string{asUpload}, object{"params": []object{{"name": "f", "fileName": "a.bin"}}},
			-1, fileHead + fileEnd, true},
		{"decoded parameters", []string{asForm, length(11)}, params("a: b@c d+"), -1, "a=b%40c+d%2B", true},
		{"decoded parameters that fit", []string{asForm, length(12)}, params("a: b@c d+"), -1, "a=b%40c+d%2B", false},
		{"encoded parameters", []string{asForm, length(13)}, params("a: b%40c", "q: x+y"), -1, "a=b%40c&q=x+y", false},
		{"encoded parameters, by their size", []string{asForm}, params("a: b%40c"), 7, "a=b%40c", false},
		{"parameters that a script encoded", []string{asForm, length(9)}, params("a: b c!!"), -1, "a=b%20c!!", false},
		{"parameters that may be encoded", []string{asForm}, params("a: b%40c"), -1, "a=b%2540c", true},
	} {
		x := one(t, har(entryOf(object{"headers": headerList(c.headers...), "postData": c.body, "bodySize": c.bodySize}, nil)))
		if got := string(httpmsg.Parse(x.Request).Body); got != c.want || x.Partial != (httpmsg.Partial{Request: c.partial}) {
			t.Errorf("%s: got %q, %+v", c.name, got, x.Partial)
		}
	}
}

func TestHARResponseBodiesAreRestoredOrMarked(t *testing.T) {
	content := func(size int, text string) object { return object{"size": size, "text": text} }
	labelled := func(size int, text string) object { return object{"size": size, "text": text, "encoding": "base64"} }
	const page = "<html>\n<p>é</p>\n</html>"
	packed := gzipped(page)
	for _, c := range []struct {
		name     string
		headers  []string
		content  object
		bodySize int
		want     string
		partial  bool
	}{
		{"cut", []string{length(900)}, content(900, "[1,"), 900, "[1,", true},
		{"cut, and counted after the cut", []string{length(900)}, content(3, "[1,"), 900, "[1,", true},
		{"cut after unpacking", []string{inGzip, length(2)}, content(900, "[1,"), 2, "[1,", true},
		{"cut, with the packed size", []string{inGzip}, object{"size": 2, "compression": 898, "text": "[1,"}, 2, "[1,", true},
		{"cut inside base64", nil, labelled(900, inBase64("\xff\xfe\xfdabc")[:5]), -1, "\xff\xfe\xfd", true},
		{"cut while packed", []string{inGzip, length(len(packed))}, labelled(12, inBase64(packed[:12])), 12, packed[:12], true},
		{"dropped", nil, object{"size": 900}, -1, "", true},
		{"dropped from a redirect", []string{length(90)}, object{"size": 0}, -1, "", true},
		{"omitted", []string{inChunks}, object{"size": -1}, -1, "", true},
		{"in a side file", nil, object{"size": -1, "_file": "a.html"}, -1, "", true},
		{"with only a size on the wire", nil, object{}, 90, "", true},
		{"omitted, but empty", []string{length(0)}, object{"size": -1}, -1, "", false},
		{"empty, with headers in its size", nil, content(0, ""), 300, "", false},
		{"empty once unpacked", []string{inGzip, length(20)}, object{"size": 20, "compression": -20, "text": ""}, 20, "", false},
		{"unpacked", []string{inGzip, length(90)}, content(len(page), page), 90, page, false},
		{"unpacked, with the packed size", []string{inGzip, length(90)},
			object{"size": 90, "compression": len(page) - 90, "text": page}, 90, page, false},
		{"still packed", []string{inGzip, length(len(packed))}, labelled(900, inBase64(packed)), -1, packed, false},
		{"from the cache", []string{inGzip, length(90)}, content(0, page), 0, page, false},
		{"the page that a redirect led to", []string{length(0)}, content(len(page), page), 300, page, false},
		{"counted in characters", []string{asHTML}, content(len(page)-1, page), -1, page, false},
		{"a character for each byte", []string{asJSON, inGzip}, content(len(record), oneCharacterEach(record)), -1, record, false},
		{"from another charset", []string{asHTML + "; charset=koi8-r", length(2)}, content(2, "да"), -1, "\xc4\xc1", false},
		{"from the charset of the page", []string{asHTML, inChunks}, content(23, "<meta charset=koi8-r>да"),
			-1, "<meta charset=koi8-r>\xc4\xc1", false},
		{"from another charset, with no size", []string{asHTML + "; charset=koi8-r"}, content(-1, "да"), -1, "да", true},
		{"in another charset and base64, with no size", []string{asHTML + "; charset=koi8-r"},
			labelled(-1, inBase64("\xc4\xc1")), -1, "\xc4\xc1", false},
		{"from UTF-16", []string{asJSON + "; charset=utf-16le", length(6)}, content(6, "[]"), -1, "\xff\xfe[\x00]\x00", false},
		{"without its byte-order mark", []string{asJSON, length(5)}, content(5, "[]"), -1, "\ufeff[]", false},
		{"with LF for each CRLF", []string{asHTML, length(len(page) + 2)}, content(-1, page),
			-1, strings.ReplaceAll(page, "\n", "\r\n"), false},
		{"with U+FFFD for bytes", []string{"Content-Type: image/png"}, content(4, "\ufffdPNG"), -1, "\ufffdPNG", true},
		{"with a U+FFFD of its own", []string{asHTML}, content(3, "\ufffd"), -1, "\ufffd", false},
		{"falsely called base64", []string{asHTML}, labelled(8, "<b>a</b>"), -1, "<b>a</b>", false},
		{"a word that passes for base64", []string{asJSON, length(4)}, labelled(4, "true"), -1, "true", false},
	} {
		x := one(t, har(entryOf(nil, object{"headers": headerList(c.headers...), "content": c.content, "bodySize": c.bodySize})))
		if got := string(httpmsg.Parse(x.Response).Body); got != c.want || x.Partial != (httpmsg.Partial{Response: c.partial}) {
			t.Errorf("%s: got %q, %+v", c.name, got, x.Partial)
		}
		if strings.Contains(x.Note, "base64") != (c.content["encoding"] != nil && c.content["text"] == c.want) {
			t.Errorf("%s: the note is %q", c.name, x.Note)
		}
	}
}

func TestEveryCutOfABodyIsPartial(t *testing.T) {
	const body = "{\n \"a\": {\"b\": \"é\"},\n \"c\": [1, 2]\n}"
	for n := range body {
		headers := headerList(asJSON, length(len(body)))
		x := one(t, har(entryOf(object{"headers": headers, "postData": object{"text": body[:n]}},
			object{"headers": headerList(asJSON, inGzip), "content": object{"size": len(body), "text": body[:n]}})))
		if x.Partial != (httpmsg.Partial{Request: true, Response: true}) {
			t.Errorf("%q gives %+v", body[:n], x.Partial)
		}
	}
}

func TestResponsesThatHaveNoBodyAreWhole(t *testing.T) {
	for _, c := range []struct {
		method string
		status int
	}{{"HEAD", 200}, {"GET", 304}, {"GET", 204}, {"GET", 101}, {"CONNECT", 200}} {
		response := object{"status": c.status, "headers": headerList(length(900)), "content": object{"size": 900}}
		x := one(t, har(entryOf(object{"method": c.method, "bodySize": map[string]int{"GET": 9}[c.method]}, response)))
		if x.Partial.Any() {
			t.Errorf("%v is partial", c)
		}
	}
}

func TestHARAddressesAreRepairedFromTheRequest(t *testing.T) {
	for _, c := range [][3]string{
		{"https://2001:db8::7/b", "Host: [2001:db8::7]", "https://[2001:db8::7]/b Host: [2001:db8::7]"},
		{"https://2001:db8::7:8443/b", "Host: [2001:db8::7]:8443", "https://[2001:db8::7]:8443/b Host: [2001:db8::7]:8443"},
		{"https://2001:db8::7:8443/b", ":authority: [2001:db8::7:8443]", "https://[2001:db8::7:8443]/b Host: [2001:db8::7:8443]"},
		{"http://fd00::ab/b", "Host: [fd00::ab]", "http://[fd00::ab]/b Host: [fd00::ab]"},
		{"http://::1/b", "A: b", "http://[::1]/b Host: [::1]"},
		{"http://::1:8080/b", "A: b", "no Host header tells"},
		{"https://münze.test/b", "Host: xn--mnze-0ra.test", "https://xn--mnze-0ra.test/b Host: xn--mnze-0ra.test"},
		{"https://a.test/b", "Host: b.test:81", "https://a.test/b Host: b.test:81"},
		{"https://a.test/b/c", ":path: /b%2Fc", "https://a.test/b%2Fc Host: a.test"},
	} {
		item := read(t, har(entryOf(object{"url": c[0], "headers": headerList(c[1])}, nil)))[0]
		request := httpmsg.Parse(item.Exchange.Request)
		got := fmt.Sprint(item.Exchange.Target.URL(request.Path()), " Host: ", request.Get("Host"), " ", item.Skipped)
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s with %s gives %s", c[0], c[1], got)
		}
	}
}

func TestJoinedHeadersAreTakenApart(t *testing.T) {
	const dated = "a=1; Expires=Thu, 02 Jan 2031 10:00:00 GMT"
	for joined, want := range map[string][]string{
		dated:                            {dated},
		dated + ", b=2; Path=/":          {dated, "b=2; Path=/"},
		dated + "; Secure,b=2\nc=3, d=4": {dated + "; Secure", "b=2", "c=3", "d=4"},
		"a=x=1,y=2; Path=/":              {"a=x=1,y=2; Path=/"},
		`a="x, y=2"; Path=/`:             {`a="x, y=2"; Path=/`},
		"listed=x, y=2; Path=/":          {"listed=x, y=2; Path=/"},
	} {
		response := object{
			"headers": headerList("Set-Cookie: "+joined, "Link: <a>\n<b>,\n <c>"), "cookies": headerList("listed: x, y=2"),
		}
		m := httpmsg.Parse(one(t, har(entryOf(nil, response))).Response)
		if got := m.Values("Set-Cookie"); !slices.Equal(got, want) || !slices.Equal(m.Values("Link"), []string{"<a>", "<b>, <c>"}) {
			t.Errorf("%q gives %q", joined, m.Head)
		}
	}
}
