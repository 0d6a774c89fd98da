package export

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"belay/internal/httpmsg"
)

func caidoJSON(response string) string {
	return fmt.Sprintf(`[{"id":1,"host":"a.test","length":%d,"port":8443,"raw":%q,"is_tls":true,`+"\n"+
		`"response":{"id":2,"raw":%q,"length":%d,"created_at":1772442000999},"created_at":1772442000123}]`,
		len(get), inBase64(get), inBase64(response), len(response))
}

func caidoCSV(response string) string {
	return fmt.Sprintf("id,host,path,length,port,raw,is_tls,created_at,response_raw,response_length\n"+
		"1,a.test,\"/a,b\",%d,8443,%s,true,1772442000123,%s,%d\n", len(get), inBase64(get), inBase64(response), len(response))
}

const collection = `{"info":{"schema":"https://schema.getpostman.com/json/collection/v2.1.0/collection.json"},
"item":[{"name":"Users","item":[{"name":"One","request":"https://a.test/a"}]}]}`

// netstring writes a value as mitmproxy does. An object's members are sorted.
func netstring(value any) string {
	text, kind := fmt.Sprint(value), "^"
	switch value := value.(type) {
	case nil:
		text, kind = "", "~"
	case string:
		kind = ","
	case int:
		kind = "#"
	case bool:
		kind = "!"
	case []any:
		text, kind = "", "]"
		for _, element := range value {
			text += netstring(element)
		}
	case object:
		var members []string
		for name, member := range value {
			members = append(members, fmt.Sprintf("%d:%s;%s", len(name), name, netstring(member)))
		}
		slices.Sort(members)
		text, kind = strings.Join(members, ""), "}"
	}
	return fmt.Sprintf("%d:%s%s", len(text), text, kind)
}

// flow returns a flow for the request get, with some members changed.
func flow(request, others object) string {
	whole := object{"type": "http", "version": 21}
	base := object{
		"method": "GET", "scheme": "https", "host": "a.test", "port": 443, "path": "/a", "http_version": "HTTP/1.1",
		"headers": []any{[]any{"Host", "a.test"}}, "content": "", "timestamp_start": 1772442000.1234,
	}
	maps.Copy(base, request)
	maps.Copy(whole, others)
	whole["request"] = base
	return netstring(whole)
}

func TestEachFormatAsPeopleSaveIt(t *testing.T) {
	for _, file := range []string{
		"curl https://a.test/a \\\n -A '' -H Accept:\n", burpLog(get, ok), zapExport(get, ok), caidoJSON(ok), caidoCSV(ok),
		collection, `{"collection":` + collection + `}`,
	} {
		want := one(t, file)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		if err != nil || string(want.Request) != get || !IsTraffic(file) {
			t.Fatalf("%q gives %q, %v", file, want.Request, err)
		}
		lines := func(end string) string { return strings.NewReplacer("\r\n", end, "\n", end).Replace(file) }
		for _, saved := range []string{
			"\ufeff" + file, utf16, "\r\n\n" + file + "\r\n\r\n", lines("\n"), lines("\r\n"), lines("\r"),
			gzipped(utf16), zipped("a", file),
		} {
			if got := one(t, saved); !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives %+v, want %+v", saved, got, want)
			}
		}
	}
}

func TestAScriptOfCommands(t *testing.T) {
	got, err := collect(strings.NewReader("#!/bin/sh\n# mine\nset -e\ncurl -d @a a.test\ncurl 'b.test"))
	if len(got) != 2 || got[0].Skipped == nil || got[1].Warning != "entry 2: left out: the file of --data" ||
		!strings.HasPrefix(fmt.Sprint(err), "line 5: a quote") {
		t.Errorf("got %+v, %v", got, err)
	}
	if x := one(t, "POST /a HTTP/1.1\nHost: a.test\n\ncurl -s b.test"); x.Source != httpmsg.FromRaw {
		t.Errorf("a command in a body gives %+v", x)
	}
}

func TestCaido(t *testing.T) {
	const response = ok + "\x00\xff and more"
	csv := caidoCSV(response)
	inSpreadsheet := strings.NewReplacer(`"/a,b"`, "/a,b", ",", ";", "true", "TRUE", "is_tls", "IS_TLS").Replace(csv)
	reordered := strings.Replace(caidoJSON(response), `"id":1,`, `"other":{},`, 1)
	for _, file := range []string{
		caidoJSON(response), reordered, csv, strings.Replace(csv, "8443", "8443.0", 1), "History;;\r\n" + inSpreadsheet + ";;;\n",
	} {
		x := one(t, file)
		if string(x.Request) != get || string(x.Response) != response || x.Target.String() != "https://a.test:8443" ||
			x.Time.UnixMilli() != 1772442000123 || x.Partial.Any() {
			t.Errorf("%q gives %+v", file, x)
		}
	}
	encoded := inBase64(response)
	for _, cut := range []string{strings.Replace(csv, encoded, encoded[:29], 1), csv[:strings.Index(csv, encoded)+29]} {
		if x := one(t, cut); !x.Partial.Response || string(x.Response) != response[:21] {
			t.Errorf("%q gives %+v", cut, x)
		}
	}
	entry := strings.Trim(caidoJSON(ok), "[]")
	got, err := collect(strings.NewReader("[" + entry + `,{"raw":null},{"raw":"hush!","is_tls":true},` + entry + "," + entry[:30]))
	if len(got) != 4 || got[1].Skipped == nil || got[2].Skipped == nil || got[3].Skipped != nil ||
		!strings.Contains(fmt.Sprint(err), "cut") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMitmproxyFlows(t *testing.T) {
	answer := func(content any, headers ...any) object {
		return object{"response": object{
			"http_version": "HTTP/1.1", "status_code": 200, "reason": "OK", "headers": headers, "content": content,
		}}
	}
	const chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	overHTTP2 := object{"http_version": "HTTP/2.0", "authority": "b.test", "headers": []any{}}
	for file, want := range map[string][]any{
		flow(nil, object{"response": nil}):                             {get, "", "a.test", false},
		flow(nil, answer("\xff:")):                                     {get, ok + "\xff:", "a.test", false},
		flow(nil, answer(nil)):                                         {get, ok, "a.test", true},
		flow(nil, answer("ab", []any{"Transfer-Encoding", "chunked"})): {get, chunked + "2\r\nab\r\n0\r\n\r\n", "a.test", false},
		flow(overHTTP2, nil):                                           {"GET /a HTTP/2\r\nHost: b.test\r\n\r\n", "", "a.test", false},

		flow(object{"host": "192.0.2.7"}, object{"client_conn": object{"proxy_mode": "wireguard@51"}}): {get, "", "a.test", false},
		flow(object{"host": "192.0.2.7"}, object{"client_conn": object{"proxy_mode": "regular"}}):      {get, "", "192.0.2.7", false},
	} {
		x := one(t, file)
		got := []any{string(x.Request), string(x.Response), x.Target.Host, x.Partial.Any()}
		if !reflect.DeepEqual(got, want) || x.Time.UnixMilli() != 1772442000123 {
			t.Errorf("%q gives %q at %v", file, got, x.Time)
		}
	}
	socket := flow(nil, object{"comment": "mine", "websocket": object{"messages": []any{
		[]any{1, true, "a", 1.5, false, false}, []any{2, false, "\xff", 1.5, true, false},
	}}})
	got, err := collect(strings.NewReader(flow(nil, object{"type": "dns"}) + socket + socket[:99]))
	if len(got) != 4 || !strings.Contains(fmt.Sprint(got[0].Skipped), "DNS") || got[1].Exchange.Note != "mine" ||
		!strings.Contains(fmt.Sprint(err), "cut or damaged after entry 2") {
		t.Fatalf("got %+v, %v", got, err)
	}
	want := []httpmsg.SocketMessage{
		{Direction: httpmsg.ToServer, Payload: []byte("a")},
		{Direction: httpmsg.ToClient, Payload: []byte("\xff"), Note: "dropped in mitmproxy"},
	}
	if messages := []httpmsg.SocketMessage{*got[2].Message, *got[3].Message}; !reflect.DeepEqual(messages, want) {
		t.Errorf("got %+v", messages)
	}
}

func TestAFormatThatIsNotReadIsNamed(t *testing.T) {
	for file, want := range map[string]string{
		"\x66\x85\x82\x80\x00": "Burp project", "\xd4\xc3\xb2\xa1\x02\x00": "pcap", "\n\r\r\n\x1c\x00\x00\x00M<+\x1a": "pcap",
		gzipped("\xa1\xb2\xc3\xd4\x00"): "pcap", "SQLite format 3\x00": "Caido project", "7z\xbc\xaf\x27\x1c": "7z",
		"Rar!\x1a\x07": "RAR",
		"\xfd7zXZ\x00": "xz", "BZh91AY&SY": "bzip2", "\x28\xb5\x2f\xfd": "zstd", gzipped(strings.Repeat("\x00", 257) + "ustar"): "tar",
		"\xac\xed\x00\x05sr\x00\x1ecom.xk72.charles.model": "Charles", `<?xml version="1.0"?><charles-session>`: "Charles",
		`[{"status":"COMPLETE","protocolVersion":"HTTP/1.1","host":"a","actualPort":443}]`: "Charles",
		"#HSQL Database Engine\n": "ZAP session", "<?xml version=\"1.0\"?>\n<config>\n<session>\n<id>1</id>": "ZAP session",
		zipped("_index.htm", "", "raw/01_c.txt", get): "Fiddler", zipped("trace.trace", "", "trace.network", ""): "Playwright trace",
		`{"name":"a","values":[]}`: "Postman environment", `{"order":[],"requests":[]}`: "version 1",
		`{"_type":"export","__export_format":4}`: "Insomnia", "type: collection.insomnia.rest/5.0": "Insomnia",
		`fetch("https://a.test", {`: "as cURL",
	} {
		got, err := collect(strings.NewReader(file))
		if text := fmt.Sprint(err); len(got) > 0 || !strings.Contains(text, want) || !strings.Contains(text, "does not read; ") {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
}

func FuzzLogs(f *testing.F) {
	request := withLength(postHead, "{\n}")
	fuzzFormat(f, burpLog(request, ok)+burpLog(get, ""), zapExport(request, ok)+zapExport(get, ""),
		strings.ReplaceAll(burpLog(request, ok), "\n", "\r"))
}

func FuzzCaido(f *testing.F) { fuzzFormat(f, caidoJSON(ok), caidoCSV(ok)) }

func FuzzFlows(f *testing.F) {
	fuzzFormat(f, flow(nil, object{
		"response":  object{"status_code": 101, "headers": []any{[]any{"Transfer-Encoding", "chunked"}}, "content": "a"},
		"websocket": object{"messages": []any{[]any{1, true, "a"}}},
	}))
}

func FuzzArchives(f *testing.F) {
	fuzzFormat(f, gzipped(har(harEmpty)),
		zipped("a.har", har(`{`+harGet+`,"response":{"status":200,"content":{"_file":"b"}}}`), "b", "c"))
}
