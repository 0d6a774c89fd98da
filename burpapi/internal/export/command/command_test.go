package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func read(t *testing.T, script string) (all []httpmsg.Exchange) {
	t.Helper()
	for x, err := range Requests(script) {
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		all = append(all, x)
	}
	return all
}

func TestEachShellGivesTheSameRequest(t *testing.T) {
	const want = "POST /a?b=%20&c[0]=1 HTTP/1.1\r\nHost: shop.example\r\nAccept: */*\r\nCookie: sid=1; u=2\r\n" +
		"user-agent: Browser\r\nContent-Length: 12\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n" + `{"a":"b!&c"}`
	for _, script := range []string{
		`$ curl 'https://shop.example/a?b=%20&c\[0\]=1' \
  -H 'user-agent: Browser' \
  -b 'sid=1; u=2' \
  --data-raw $'{"a":"b\u0021&c"}' | jq .`,
		`curl --url ^"https://shop.example/a?b=^%^20^&c^\[0^\]=1^" ^
  -H ^"user-agent: Browser^" ^
  -b ^"sid=1; u=2^" ^
  --data-raw ^"^{^"^"a^"^":^"^"b^!^&c^"^"^}^"`,
		`@echo off
C:\Windows\System32\curl.exe ^"https://shop.example/a?b=^%^20&c^[0^]=1^" ^
  --globoff -X POST -H ^"user-agent: Browser^" -b ^"sid=1; u=2^" --data-raw ^"^{\^"a\^":\^"b^!&c\^"^}^" | findstr a`,
		"PS C:\\> curl.exe 'https://shop.example/a?b=%20&c[0]=1' -g `\n -H \"user-agent: Browser\" `\n" +
			` -b 'sid=1; u=2' -d '{\"a\":\"b!&c\"}'`,
		"$r = curl.exe \"https://shop.example/a?b=%20&c[0]=1\" -g `\n -H 'user-agent: Browser' -b 'sid=1; u=2'" +
			" -d \"{`\"a`\":`\"b!&c`\"}\"",
	} {
		got := read(t, script)
		if len(got) != 1 || string(got[0].Request) != want || got[0].Note != "" || !got[0].Target.TLS {
			t.Errorf("%s gives %+q", script, got[0].Request)
		}
	}
}

func TestInvokeWebRequestAsBrowsersCopyIt(t *testing.T) {
	script := strings.ReplaceAll(`$session = New-Object Microsoft.PowerShell.Commands.WebRequestSession
$session.UserAgent = "Browser (1; 2)"
$session.Cookies.Add((New-Object System.Net.Cookie("sid", "a~$b", "/", "shop.example")))
$session.Cookies.Add((New-Object System.Net.Cookie("u", "2", "/", ".shop.example")))
Invoke-WebRequest -UseBasicParsing -Uri "https://shop.example/a" ~
-Method "PUT" ~
-WebSession $session ~
-Headers @{
"authority"="shop.example"
  "method"="PUT"
  "path"="/a"
  "scheme"="https"
  "sec-ch-ua" = "~"A~";v=~"1~"}"
} ~
-ContentType "application/json" ~
-Body ([System.Text.Encoding]::UTF8.GetBytes("{~"a~":~"$([char]233)~"}"));
$session = New-Object Microsoft.PowerShell.Commands.WebRequestSession
irm http://shop.example/b -WebSession $session -Headers @{A=1; B='c'} -Body @{q='a b'}`, "~", "`")
	want := []string{
		"PUT /a HTTP/1.1\r\nHost: shop.example\r\nsec-ch-ua: \"A\";v=\"1\"}\r\nUser-Agent: Browser (1; 2)\r\nCookie: sid=a$b; u=2\r\n" +
			"Content-Type: application/json\r\nContent-Length: 10\r\n\r\n{\"a\":\"é\"}",
		"GET /b?q=a+b HTTP/1.1\r\nHost: shop.example\r\nA: 1\r\nB: c\r\n\r\n",
	}
	got := read(t, script)
	for i := range want {
		if len(got) != len(want) || string(got[i].Request) != want[i] || got[i].Note != "" {
			t.Fatalf("request %d of %d is %q, with the note %q", i, len(got), got[i].Request, got[i].Note)
		}
	}
}

func TestNothingIsReadOrExpanded(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	t.Setenv("hush", "from outside")
	if err := os.WriteFile("hush", []byte("from outside"), 0o600); err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]string{
		"curl -d @hush": "file of --data", "curl --data-binary @- <hush": "file of --data-binary", "curl --json @hush": "--json",
		"curl --data-urlencode a@hush": "--data-urlencode", "curl --url-query @hush": "--url-query", "curl -H @hush": "--header",
		"curl -T hush": "--upload-file", "curl -K hush": "--config", "curl -b hush": "--cookie", "curl -n": "--netrc",
		"curl -F a=@hush": "file of --form", "curl -F 'a=<hush'": "file of --form", "curl -F 'a=1;headers=@hush'": "headers",
		`curl -H "A: $hush"`: "variable or a command in --header", `curl -d "$(cat hush; touch ran)"`: "in --data",
		"curl -d`touch ran`": "in --data", "curl --variable %hush --expand-data {{hush}}": "in --data",
		"cat hush | curl -d @-": "--data",
		"curl -u hush":          "password", "curl --digest -u a:hush": "--digest", "curl 'https://a.test/[1-9]' -:": "pattern",
		`curl.exe -H "A: %hush%"`: "in --header", "curl.exe -H \"A: $env:hush\" `\n": "in --header",
		"iwr -InFile hush": "-InFile", "iwr -Headers $hush": "in -headers", "iwr -Body (Get-Content 'hush')": "in -body",
		"iwr -WebSession $hush": "in -websession",
		`curl -H 'Content-Type: multipart/form-data; boundary=b' --data-binary ` +
			`$'--b\r\nContent-Disposition: form-data; name="a"; filename="hush"\r\n\r\n--b--\r\n'`: "uploaded file",
	} {
		x := read(t, script+" https://a.test/")[0]
		if !x.Partial.Request || !strings.Contains(x.Note, want) || strings.Contains(x.Note, "hush") ||
			strings.Contains(string(x.Request), "outside") {
			t.Errorf("%s gives %q, with the note %q", script, x.Request, x.Note)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "ran")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a command ran: %v", err)
	}
}

func TestWhatACopyForCmdChangesIsNoted(t *testing.T) {
	for script, want := range map[string]string{
		`curl ^"https://a.test^" --data-raw ^"a^\^\nb^"`:                                                "add backslashes",
		"curl ^\"https://a.test^\" -H ^\"content-type: multipart/form-data^\" --data-raw ^\"a^\n\nb^\"": "LF where",
	} {
		if x := read(t, script)[0]; !strings.Contains(x.Note, want) || x.Partial.Any() {
			t.Errorf("%s has the note %q", script, x.Note)
		}
	}
}

func TestACommandWithNoRequestIsSkipped(t *testing.T) {
	for line, want := range map[string]string{
		"curl -s": "no URL", "curl -K hush": "--config", "curl https://a.test -H": "no value",
		`curl "$hush/a"`:               "from a variable",
		"curl https://a.test why hush": "neither an option", "curl ftp://hush.test": "http://", "echo hush": "not a curl",
		"curl -d a -F b=c a.test": "refuses", "for a in 1; do curl a.test; done": "not a curl",
	} {
		var got []string
		for x, err := range Requests("curl a.test/1\n" + line + "\ncurl a.test/3") {
			got = append(got, fmt.Sprint(httpmsg.Parse(x.Request).Path(), err))
		}
		if len(got) != 3 || got[2] != "/3<nil>" || !strings.Contains(got[1], "line 2: ") || !strings.Contains(got[1], want) ||
			strings.Contains(got[1], "hush") {
			t.Errorf("%s gives %q", line, got)
		}
	}
}

func TestProseIsNoCommand(t *testing.T) {
	for text, want := range map[string]bool{
		"curl is slow here": false, "why does curl https://a.test fail?": false, "curl": false,
		"irm is short for it": false,
		"\n $ curl -s a.test": true, "curl a.test/b": true, "curl \\\n a.test": true, "CURL.EXE ^\"": true,
	} {
		if Starts([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func FuzzRequests(f *testing.F) {
	for _, seed := range []string{
		`curl -sG 'https://u:p@a.test/../{a,b}' -d @a -H "A: $(b)" --data-urlencode $'a=\ud83d\ude00' | jq; ` +
			`curl -F 'a="b";type=c;d=e' a.b`,
		"curl ^\"https://a.test/^%^20^\" ^\n -d ^\"^\\^\"a^\n\n^\"^\"^\" > a &\r\ncurl.exe \"%URL%\"",
		"$s = New-Object a.WebRequestSession\n$s.Cookies.Add((New-Object System.Net.Cookie('a', 'b')))\n" +
			"iwr a.test `\n -WebSession $s -Headers @{a=\"$([char]9)`n\"} -Body @{b=1}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for x, err := range Requests(script) {
			if err == nil && (len(x.Request) == 0 || x.Target.Host == "" || x.Target.Port == 0 || x.Partial.Request && x.Note == "") {
				t.Errorf("an exchange has no request, target or reason: %+v", x)
			}
		}
	})
}
