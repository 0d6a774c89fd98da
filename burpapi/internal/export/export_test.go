package export

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"belay/internal/httpmsg"
)

const (
	get      = "GET /a HTTP/1.1\r\nHost: a.test\r\n\r\n"
	ok       = "HTTP/1.1 200 OK\r\n\r\n"
	harGet   = `"request":{"method":"GET","url":"https://a.test/a"}`
	harEmpty = `{` + harGet + `}`
)

func collect(r io.Reader) (items []Item, err error) {
	err = Read(r, "", func(item Item) bool {
		items = append(items, item)
		return true
	})
	return items, err
}

// read also checks that the result does not depend on how the bytes arrive.
func read(t *testing.T, file string) []Item {
	t.Helper()
	items, err := collect(strings.NewReader(file))
	if err != nil {
		t.Fatalf("%.200q: %v", file, err)
	}
	if slow, _ := collect(iotest.OneByteReader(strings.NewReader(file))); !reflect.DeepEqual(slow, items) {
		t.Errorf("%.200q reads differently byte by byte", file)
	}
	return items
}

func one(t *testing.T, file string) httpmsg.Exchange {
	t.Helper()
	items := read(t, file)
	if len(items) != 1 || items[0].Skipped != nil {
		t.Fatalf("%q gives %+v, want one exchange", file, items)
	}
	return items[0].Exchange
}

func har(entries ...string) string {
	return `{"log":{"pages":[{"title":"]}\\"}],"entries":[` + strings.Join(entries, ",") + `],"version":1.2}}`
}

func items(entries ...string) string {
	return "<?xml version=\"1.1\"?>\n<!-- <item> -->\n<!DOCTYPE items [\n<!ELEMENT items (item*)>\n]>\n<items>" +
		strings.Join(entries, "\n") + "</items>"
}

func item(fields string) string {
	return "<item><url><![CDATA[https://a.test/a]]></url>" + fields + "</item>"
}

func plain(name, message string) string {
	return "<" + name + ` base64="false"><![CDATA[` + message + "]]></" + name + ">"
}

func encoded(name, message string) string {
	return "<" + name + ` base64="true"><![CDATA[` + base64.StdEncoding.EncodeToString([]byte(message)) + "]]></" + name + ">"
}

func TestXMLKeepsBytesExact(t *testing.T) {
	for _, body := range []string{
		"\x00\xff\r\n\r&amp;", "a]]>b]]", "<r><response><![CDATA[x]]></response></r>", "<request><![CDATA[x]]></request>",
	} {
		for _, element := range []func(string, string) string{plain, encoded} {
			x := one(t,
				items(item(element("request", get+body)+"<status>200</status>"+element("response", ok+body)+"<comment>a &lt; b</comment>")))
			if string(x.Request) != get+body || string(x.Response) != ok+body || x.Note != "a < b" {
				t.Errorf("%q gives %q, %q, %q", body, x.Request, x.Response, x.Note)
			}
		}
	}
	if x := one(t, items(item(plain("request", get+"a]]]]><![CDATA[>b")))); string(x.Request) != get+"a]]>b" {
		t.Errorf("sections were not joined: %q", x.Request)
	}
}

func TestResponseCannotForgeAnItem(t *testing.T) {
	response := ok + "]]></response></item>" + item(plain("request", get)) + "<item><response><![CDATA["
	x := one(t, items(item(plain("request", get)+"<responselength>"+strconv.Itoa(len(response))+
		"</responselength>"+plain("response", response))))
	if string(x.Response) != response {
		t.Errorf("got %q", x.Response)
	}
}

func TestXMLTarget(t *testing.T) {
	for fields, want := range map[string]string{
		"<host ip=''>::1</host><port>81</port><protocol>HTTP</protocol>": "http://[::1]:81 false",
		"<url>http://b.test:82/?a&amp;b</url><port/>":                    "http://b.test:82 false",
		"": "https://a.test:443 true",
	} {
		x := one(t, items("<item>"+fields+encoded("request", get)+"</item>"))
		if got := fmt.Sprint(x.Target, x.Guessed); got != want {
			t.Errorf("%s gives %s", fields, got)
		}
	}
}

func TestIssuesYieldTheirOwnEvidence(t *testing.T) {
	pair := "<requestresponse>" + encoded("request", get) + plain("response", ok) +
		"<responseRedirected>false</responseRedirected></requestresponse>"
	got := read(t,
		`<issues><issue><name>XSS</name><host ip="">http://b.test:81</host><issueDetail><![CDATA[<p><issue>]]></issueDetail>`+
			pair+"<collaboratorEvent><x/>"+pair+"</collaboratorEvent>"+pair+"</issue><issue><host>http://c.test</host></issue></issues>")
	want := Item{Evidence: true, Exchange: httpmsg.Exchange{
		Target: httpmsg.Target{Host: "b.test", Port: 81}, Request: []byte(get), Response: []byte(ok),
		Source: httpmsg.FromBurpXML, Note: "Burp issue: XSS",
	}}
	first := httpmsg.Issue{Name: "XSS", Target: want.Exchange.Target, Path: "/", Detail: "<p><issue>"}
	second := httpmsg.Issue{Target: httpmsg.Target{Host: "c.test", Port: 80}, Path: "/"}
	if !reflect.DeepEqual(got, []Item{want, want, {Issue: &first}, {Issue: &second}}) {
		t.Errorf("got %+v", got)
	}
}

func TestBadEntryIsSkipped(t *testing.T) {
	good := item(encoded("request", get))
	files := map[string]string{
		items(good, item(`<request base64="true">hush!</request>`), good):       "base64",
		items(good, item(""), good):                                             "no request",
		items(good, "<item><url>data:hush</url>"+encoded("request", get), good): "http://",
	}
	for entry, why := range map[string]string{
		`null`: "no request", `"hush"`: "not a HAR entry", `{"request":"hush"}`: "request has the wrong type",
		`{"a":hush}`: "not valid JSON",
		`{"request":{"method":"GET","url":"data:hush"}}`:                          "http://",
		`{` + harGet + `,"response":{"status":"hush"}}`:                           "status",
		`{` + harGet + `,"response":{"headers":[{"name":"a","value":["hush"]}]}}`: "response/headers/0/value has",
		`{` + harGet + `,"response":{"status":200,"content":{"text":"hush\q"}}}`:  "not valid JSON",
	} {
		files[har(harEmpty, entry, harEmpty)] = why
	}
	for file, why := range files {
		got := read(t, file)
		if len(got) != 3 || string(got[0].Exchange.Request) != get || !reflect.DeepEqual(got[0], got[2]) {
			t.Fatalf("%s gives %+v", file, got)
		}
		text := fmt.Sprint(got[1].Skipped)
		if !strings.HasPrefix(text, "entry 2: ") || !strings.Contains(text, why) || strings.Contains(text, "hush") {
			t.Errorf("%s: got %q, want %q", file, text, why)
		}
	}
}

func TestCutFileYieldsItsWholeEntries(t *testing.T) {
	xmlEntry := item(plain("request", get) + encoded("response", ok))
	for entry, file := range map[string]string{harEmpty: har(harEmpty, harEmpty), xmlEntry: items(xmlEntry, xmlEntry)} {
		for n := range len(file) {
			got, err := collect(strings.NewReader(file[:n]))
			want := strings.Count(file[:n], entry)
			if err == nil || len(got) != want || want > 0 && !strings.Contains(err.Error(), "cut") {
				t.Errorf("%q gives %d entries, %v", file[:n], len(got), err)
			}
		}
	}
}

type repeated byte

func (r repeated) Read(b []byte) (int, error) {
	for i := range b {
		b[i] = byte(r)
	}
	return len(b), nil
}

func TestMessageOverTheLimitIsSkipped(t *testing.T) {
	for file, size := range map[string]int64{
		har(`{`+harGet+`,"response":{"status":200,"content":{"text":"@"}}}`, harEmpty): maxEncoded + readSize,
		items(item(plain("request", get+"@")), item(plain("request", get))):            httpmsg.MaxSize,
	} {
		before, after, _ := strings.Cut(file, "@")
		got, err := collect(io.MultiReader(strings.NewReader(before), io.LimitReader(repeated('A'), size), strings.NewReader(after)))
		if err != nil || len(got) != 2 || !errors.Is(got[0].Skipped, errTooLarge) || string(got[1].Exchange.Request) != get {
			t.Errorf("%s gives %d entries, %v", file, len(got), err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, file := range []string{har(harEmpty), items(item(plain("request", get))), get} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{"\ufeff" + file, utf16, "\r\n\n" + file + "\r\n\r\n"} {
			if x := one(t, saved); string(x.Request) != get {
				t.Errorf("%q gives %q", saved, x.Request)
			}
		}
	}
}

func TestWhatIsNoExport(t *testing.T) {
	for file, want := range map[string]string{
		" \n": "empty", "Dear tester\nHost: a.test": "not an export", "[1]": "not an export",
		"\x1f\x8b\x08": "cut or damaged", "<html>": "no <items>",
		"// mine\n" + har():         "comment",
		`{"log":{},"target":"es6"}`: "neither", "{a:1}": "not valid JSON", ok: "without its request", "GET / HTTP/1.1\n\n": "Host",
	} {
		if got, err := collect(strings.NewReader(file)); len(got) > 0 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
	got, err := collect(io.MultiReader(strings.NewReader(get), iotest.ErrReader(io.ErrClosedPipe)))
	if len(got) > 0 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed read gives %d entries, %v", len(got), err)
	}
}

func TestSettingsYieldOnlyTheScope(t *testing.T) {
	got := read(t, `{"proxy":{"password":"hush"},"target":{"x":"hush","scope":{"include":[{"prefix":"a.test"}]}},"z":"hush"}`)
	if len(got) != 1 || !strings.Contains(string(got[0].Scope), "a.test") || strings.Contains(string(got[0].Scope), "hush") {
		t.Errorf("got %+v", got)
	}
}

func TestRawRequestAndResponse(t *testing.T) {
	post := func(length int) string {
		return fmt.Sprintf("POST /a HTTP/1.1\nHost: a.test\nContent-Length: %d\n\n", length)
	}
	for _, c := range [][3]string{
		{get, "", ""}, {get, "\r\n", ok + "x\n"}, {"GET http://a.test/a", "", ""}, {"GET /a HTTP/2\nHost: a.test\n", "", ok},
		{post(3) + "a=1", "\n", ""}, {post(3) + "a=1", "", ok}, {post(1) + "a=1\n", "", ""}, {post(99) + "a=1", "\n\n", ok},
		{post(len(ok)) + ok, "", ""}, {"PUT /a HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "", ok},
	} {
		if x := one(t, c[0]+c[1]+c[2]); string(x.Request) != c[0] || string(x.Response) != c[2] || x.Target.Host != "a.test" {
			t.Errorf("%q gives %q and %q", c, x.Request, x.Response)
		}
	}
}

func FuzzRead(f *testing.F) {
	fuzzFormat(f,
		har(benchmarkEntry(1)),
		har(`{"request":{"method":"POST","url":"ws://a","postData":{"params":[{"name":"\ud800`+"\xff"+`"}]}}}`),
		items(item("<time>Mon Mar 02 09:00:00 IST 2026</time>"+plain("request", get)+
			"<responselength>19</responselength>"+plain("response", ok))),
		"<issues><issue><requestresponse>"+encoded("request", get)+"</requestresponse></issue></issues>", get+ok+get,
		posting(inChunks, "0\r\n\r\n")+"\n###\n"+get, savedPlain(posting(asUpload, binaryFile), ok),
		har(`{"_webSocketMessages":[{"opcode":2,"data":"YQ=="}],`+
			entryOf(object{"url": "http://::1/"}, object{"headers": headerList("Set-Cookie: a=1, b=2")})[1:]),
		`{"target":{"scope":{}}}`, collection,
	)
}

func fuzzFormat(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		got, _ := collect(strings.NewReader(file))
		for _, item := range got {
			x := item.Exchange
			if item.Skipped == nil && item.Scope == nil && item.Issue == nil &&
				item.Message == nil && item.Advice == "" && !item.Unstripped &&
				(len(x.Request) == 0 || x.Target.Host == "" || x.Target.Port == 0) {
				t.Errorf("an exchange has no request or target: %+v", x)
			}
		}
	})
}

func benchmarkBody(records int) string {
	return strings.Repeat(`{"id":1041,"title":"winter garden coffee","tags":["daily","gift"],"price":12.5},`, records)
}

func benchmarkEntry(records int) string {
	headers := `"headers":[` + strings.Repeat(`{"name":"Accept-Language","value":"en-GB,en;q=0.8"},`, 5) +
		`{"name":"Host","value":"a.test"}]`
	return `{"startedDateTime":"2026-03-02T09:00:00.400+00:00","request":{"method":"GET","url":"https://a.test/a",` + headers +
		`},"response":{"status":200,` + headers + `,"content":{"text":` + strconv.Quote(benchmarkBody(records)) + `}}}`
}

func BenchmarkRead(b *testing.B) {
	const count, records = 1000, 45
	xmlFile := func(element func(string, string) string) string {
		fields := "<time>Mon Mar 02 09:00:00 UTC 2026</time>" + element("request", get) + element("response", ok+benchmarkBody(records))
		return items(strings.Repeat(item(fields), count))
	}
	for name, file := range map[string]string{
		"har": har(strings.Repeat(benchmarkEntry(records)+",", count)), "xml-base64": xmlFile(encoded), "xml-plain": xmlFile(plain),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				if err := Read(strings.NewReader(file), "", func(Item) bool { return true }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
