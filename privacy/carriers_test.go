package privacy

import (
	"strings"
	"testing"

	"belay/internal/seeded"
)

func TestScriptsLoseTheirSecretsAndKeepTheirCode(t *testing.T) {
	t.Parallel()
	token, r := seeded.Token("script"), mustRedactor(t, Options{Mode: Strict})
	for script, want := range map[string]string{
		`$("#b").text(e.branches.local);u="db.corp.local"`:  `$("#b").text(e.branches.local);u="ALIAS"`,
		`var a~=1;f(a~,"~x")`:                               `var a~=1;f(a~,"[REDACTED]")`,
		`o={pin:48151623,card:4111111111111111}`:            `o={pin:"[REDACTED]",card:"[CARD]"}`,
		`x=/"/.test(s)?a.b.local:'~'/2 // by ann@shop.test`: `x=/"/.test(s)?a.b.local:'[REDACTED]'/2 // by [EMAIL]`,
		"t=`${a.b.local} and ~ ${f({})} too`":               "t=`${a.b.local} and [REDACTED] ${f({})} too`",
		`if(a)/'/.exec(b);c=d.e.local`:                      `if(a)/'/.exec(b);c=d.e.local`,
		`/[?&]access_token=(.*?)(?:$|&)/.test(s)`:           `/[?&]access_token=(.*?)(?:$|&)/.test(s)`,
		// What is served as a script need not be one.
		`Your key: use x~ here`:    `Your key: use "[REDACTED]" here`,
		"it's no script\nkey(x~);": "it's no script\nkey([REDACTED]);",
	} {
		script, want = strings.ReplaceAll(script, "~", token), strings.ReplaceAll(want, "~", token)
		for mediaType, around := range map[string]string{"text/javascript": "@", "text/html": "<p>it's</p><script>@</script>"} {
			got := r.Text(response(mediaType, strings.Replace(around, "@", script, 1))).String()
			got = strings.ReplaceAll(got, r.Host("db.corp.local").String(), "ALIAS")
			if got != response(mediaType, strings.Replace(around, "@", want, 1)) {
				t.Errorf("%s\nbecame %s", script, got)
			}
		}
	}
}

func TestACopiedCommandLosesItsSecretsInEveryShell(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Balanced})
	for shell, command := range map[string]string{
		"bash": "curl 'https://shop.test/in' \\\n  -b 'uid=48213; keep=ann.k2' \\\n" +
			`  --data-raw $'{"user":"ann","password":"marma\u0021lade"}'`,
		"cmd": "curl ^\"https://shop.test/in^\" ^\r\n  -b ^\"uid=48213; keep=ann.k2^\" ^\r\n" +
			`  --data-raw ^"^{^\^"user^\^":^\^"ann^\^",^\^"password^\^":^\^"marma^&lade^\^"^}^"`,
		"an older cmd": `curl "https://shop.test/in" -H "Cookie: uid=48213; keep=ann.k2" ` +
			`--data-raw "^{^\^"user^\^":^\^"ann^\^",^\^"password^\^":^\^"marmalade^\^"^}"`,
		"PowerShell": `$session.Cookies.Add((New-Object System.Net.Cookie("uid", "48213", "/", "shop.test")))` + "\n" +
			"Invoke-WebRequest -Uri \"https://shop.test/in\" `\n-Headers @{\n  \"x-api-key\"=\"ann.k2\"\n} `\n" +
			"-Body \"{`\"user`\":`\"ann`\",`\"password`\":`\"marma`$lade`\"}\"",
		"curl.exe in PowerShell": `curl.exe -b "uid=48213; keep=ann.k2" ` +
			`-d "{""user"":""ann"",""password"":""marmalade""}" https://shop.test/in`,
	} {
		got := r.Text(command).String()
		for _, secret := range []string{"48213", "ann.k2", "marma", "lade"} {
			if strings.Contains(got, secret) {
				t.Errorf("%s keeps %s: %s", shell, secret, got)
			}
		}
		if !strings.Contains(got, "https://shop.test/in") || !strings.Contains(got, "uid") || strings.Count(got, "ann") != 1 {
			t.Errorf("%s has lost too much: %s", shell, got)
		}
	}
}
