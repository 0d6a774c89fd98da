package local

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

// A testCase is an exchange that shows one check's fault. Each twin is a replacement, "old => new", after which the
// check must find nothing.
type testCase struct {
	id, request, response string
	twins                 []string
}

func flaw(id, request, response string, twins ...string) testCase {
	return testCase{id: id, request: request, response: response, twins: twins}
}

const credentialed = "200 OK|Access-Control-Allow-Credentials: true|Access-Control-Allow-Origin: "

var issued = func() string {
	sum := sha256.Sum256([]byte("issued"))
	return strings.NewReplacer("-", "7", "_", "q").Replace(base64.RawURLEncoding.EncodeToString(sum[:24]))
}()

func asLetter(r rune) rune {
	if strings.ContainsRune(digits, r) {
		return r - '0' + 'Q'
	}
	return r
}

func jwt(algorithm, claims, key string) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"`+algorithm+`"}`)) + "." + encode([]byte(claims))
	if key == "" {
		return signed + "."
	}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

func cases() []testCase {
	return slices.Concat(inputCases(), secretCases(), headerCases(), pageCases(), errorCases(), fileCases())
}

func inputCases() []testCase {
	return []testCase{
		flaw("idor", "GET /orders/41"+loggedIn, asJSON+"{}", "41 => 41f3-9c", "/41 => /v41",
			"orders => page", "Cookie => Accept", "GET => PUT", "200 => 403", "json => pdf"),
		flaw("idor", "GET /o?a=b&ship_to_id=7|Authorization: Basic x", asJSON+"{}",
			"ship_to_id => page", "ship_to_id => paid", "ship_to_id => isValid"),
		flaw("unescaped-input", "GET /s?q=%3Cb%3Ehat", asPage+"<p><b>hat", "<b>hat => &lt;b&gt;hat",
			"text/html => text/plain", "<p> => <textarea>", "<p> => <!--",
			`<p><b>hat => <input value="<b>hat">`, "Vary: Accept => Content-Disposition: attachment", "200 => 302"),
		flaw("unescaped-input", "GET /s?q=%3Cdiv%3Ehat", asPage+"<div>hat", "hat => "),
		flaw("unescaped-input", "POST /s"+asForm+"q=a%22+onfocus%3D%22b", asPage+`<input value="Re: a" onfocus="b">`,
			`"Re: a" onfocus="b" => 'a" onfocus="b'`, "<input value= => "),
		flaw("unescaped-input", "GET /s?q=a%27-b-%27", asPage+`<script>q = 'a'-b-''</script>`, `'a'-b-'' => "a'-b-'"`, "script => p"),
		flaw("unescaped-input", "GET /s?q=%3C/script%3Ehat", asPage+`<script>q = "</script>hat"</script>`, `"</ => "<\/`),
		flaw("reflection", "GET /s?q=hats", asPage+"<p>hats", "q= => sort=", "<p>hats => <p>none", "hats => hat"),
		flaw("reflection", "GET /s?ref=promo42", asPage+"<p>promo42", "promo42 => 1234567", "promo42 => /promo42"),
		flaw("redirect", "GET /in?next=%2Fhome", "302 Found|Location: /home", ": /home => : /start", "302 => 201"),
		flaw("redirect-elsewhere", "POST /in"+asForm+"next=https://b.test/", "302 Found|Location: https://b.test/",
			"b.test => www.shop.example", "next => redirect_uri", "next => sig=1&next"),
		flaw("serialized-object", "GET /|Cookie: cart=rO0ABXNyAA", "200 OK", "rO0AB => ab"),
		flaw("serialized-object", "GET /?u=O:4:%22User%22:1:{}", "200 OK", ":1:{} => "),
	}
}

func secretCases() []testCase {
	const user = `{"sub":"al","exp":1}`
	sound, unsigned, guessable := jwt("HS256", user, issued), jwt("nOne", user, ""), jwt("HS256", user, "secret")
	endless, telling := jwt("HS256", `{"sub":"al"}`, issued), jwt("HS256", `{"data":{"password":"`+issued+`"}}`, issued)
	stripe, pem := "sk_"+"live_"+issued, "-----BEGIN RSA "+"PRIVATE KEY-----"
	return []testCase{
		flaw("password-in-url", "GET /in?user=al&password="+issued, "200 OK",
			"password => sort", issued+" => true", "password => show_password"),
		flaw("secret-in-url", "GET /r?access_token="+issued, "200 OK", "access_token => sort",
			"access_token => pageToken", "access_token => code", "access_token => csrf_token",
			"access_token => X-Amz-Signature", issued+" => none", "access_token= => key=AI"+"zaSy1"),
		flaw("secret-in-url", "GET /accounts/reset/Mg/"+issued+"/", "302 Found", "reset => files", issued+" => set-your-new-password",
			issued+"/ => "+issued+".png", issued+"/ => "+issued+"/|Cookie: step="+issued),
		flaw("secret-in-url", "GET /password_resets/"+issued+"/edit", "200 OK", "password_resets => tokens"),
		flaw("secret-in-url", "GET /forgot/"+strings.Map(asLetter, issued), "200 OK", "forgot => notes"),
		flaw("secret-in-url", "GET /wp-login.php?action=rp&key="+issued, "302 Found", "wp-login => maps"),
		flaw("secret-in-url", "GET /cart;jsessionid="+issued, "200 OK", "jsessionid => colour"),
		flaw("secret-in-url", "GET /r?t="+sound, "200 OK", "t= => id_token_hint="),
		flaw("secret-in-script", "GET /a.js", asScript+`pay("`+stripe+`")`, "sk_ => pk_",
			issued+" => "+strings.Repeat("x", 24), "200 => 404"),
		flaw("secret-in-script", "GET /", asPage+`<script>pay("`+stripe+`")</script>`, "script => code"),
		flaw("secret-in-script", "GET /a.js", asScript+`c={clientSecret:"`+issued+`"}`,
			"clientSecret => clientId", issued+" => CLIENT_SECRET_MISSING"),
		flaw("secret-in-script", "GET /a.js", asScript+`c={password:"`+issued+`"}`, issued+" => Enter 8 characters",
			issued+" => /api/v2/password", issued+" => auth.step2.password", issued+" => #password2"),
		flaw("secret-in-script", "GET /a.js", asScript+`k="`+pem+`\n`+strings.Repeat(issued, 4)+`\n-----END RSA PRIVATE KEY-----"`,
			strings.Repeat(issued, 4)+` => "+encode(key)+"`),
		flaw("key-in-script", "GET /a.js", asScript+`c={apiKey:"`+issued+`"}`,
			"apiKey => build", issued+" => YOUR_API_KEY_GOES_HERE_1"),
		flaw("password-hash", "GET /me", asJSON+`{"id":1,"passwordHash":"$2b$10$`+issued+`"}`, "$2b$10$ => ", `"id" => "openapi"`),
		flaw("jwt-unsigned", "GET /me|Authorization: Bearer "+unsigned, "200 OK", unsigned+" => "+sound, "200 => 401"),
		flaw("jwt-known-key", "POST /in", asJSON+`{"token":"`+guessable+`"}`, guessable+" => "+sound,
			"application/json => text/html", `"token" => "example"`),
		flaw("jwt-password", "POST /in", "200 OK|Set-Cookie: t="+telling, telling+" => "+sound),
		flaw("jwt-no-expiry", "GET /me|Cookie: t="+endless, "200 OK", endless+" => "+sound,
			endless+" => "+jwt("HS256", `{"theme":"dark"}`, issued)),
	}
}

func headerCases() []testCase {
	const me = `||{"user":{"email":"al@shop.example"}}`
	return []testCase{
		flaw("cors", "GET /me|Origin: https://b.test"+loggedIn, credentialed+"https://b.test",
			"b.test => APP.Shop.example:8443", "true => false",
			"Allow-Origin: https://b.test => Allow-Origin: *", "Cookie => Accept",
			"/me => /me|Sec-Fetch-Site: cross-site", "GET => OPTIONS"),
		flaw("cors", "GET http://10.8.0.1/|Origin: http://10.9.0.1"+loggedIn, credentialed+"http://10.9.0.1", "10.8 => 10.9"),
		flaw("cors", "GET /me", credentialed+"null", "true => false"),
		flaw("cors-partner", "GET /me|Origin: https://b.test|Referer: https://b.test/a"+loggedIn,
			credentialed+"https://b.test", "b.test => www.shop.example"),
		flaw("cookie-httponly", "GET /", "200 OK|set-cookie: a=b|set-cookie: sid="+issued+"; Path=/",
			"Path=/ => httponly", "sid => theme", "sid => XSRF-TOKEN", "sid => author",
			"sid => _hjSession_1", issued+" => ", issued+` => ""`, issued+" => true", "Path=/ => Max-Age=0",
			"Path=/ => Expires=Thu, 01 Jan 1970 00:00:01 GMT", "Path=/ => Domain=b.test"),
		flaw("cookie-httponly", "GET /", "200 OK|Set-Cookie: account_session="+issued, "account_session => session_count"),
		flaw("cookie-secure", "GET /", `200 OK|Set-Cookie: auth={"u":"secure"}; HttpOnly`,
			"HttpOnly => SECURE", "GET / => GET http://shop.example/"),
		flaw("cookie-samesite", "GET /", "200 OK|Set-Cookie: PHPSESSID=v; SameSite=None", "None => lax", "None => Strict"),
		flaw("no-csp", "GET /", asPage+"<head>", "Vary => content-security-policy",
			`<head> => <meta http-equiv="Content-Security-Policy" content="default-src 'self'">`,
			"text/html => text/css", "200 => 404", "<!doctype html><head> => <li>one"),
		flaw("weak-csp", "GET /", "200 OK|Content-Type: text/html|Content-Security-Policy: default-src 'self' 'unsafe-inline'||<html>",
			"'self' => 'nonce-a'", "'unsafe-inline' => ; style-src 'unsafe-inline'",
			"default-src => script-src 'self'; default-src", "Policy: => Policy: script-src 'self',"),
		flaw("no-nosniff", "GET /", asPage, "Vary: Accept => X-Content-Type-Options: NoSniff"),
		flaw("no-hsts", "GET /", asPage, "Vary: Accept => Strict-Transport-Security: max-age=600",
			"GET / => GET http://shop.example/", "GET / => GET https://10.0.0.1/", "GET / => GET https://localhost/"),
		flaw("no-hsts", "GET /", "200 OK|Content-Type: text/html|Strict-Transport-Security: max-age=0||<html>", "=0 => =0600"),
		flaw("version", "GET /", "200 OK|Server: nginx/1.18.0", "/1.18.0 => ", "nginx/1.18.0 => edge3.1cdn.example"),
		flaw("internal-address", "GET /", "302 Found|Location: http://10.1.2.3/in", "10.1.2.3 => 110.1.2.3",
			"GET / => GET /?to=10.1.2.3", "GET / => GET http://10.0.0.1/", "Location => X-Version"),
		flaw("shared-cache", "GET /me"+loggedIn, "200 OK|Content-Type: application/json|Cache-Control: public, max-age=60"+me,
			"public => private", "=60 => =0",
			"=60 => =60|Vary: Cookie", "email => title", "sid => theme", `"user" => "author"`),
		flaw("shared-cache", "GET /me"+loggedIn, `200 OK|Content-Type: text/html|Cache-Control: max-age=60||<a href="/logout">`,
			"logout => login", "Cookie: sid= => Authorization: Bearer "),
		flaw("browser-cache", "GET /me"+loggedIn, "200 OK|Content-Type: application/json|Cache-Control: private"+me,
			"private => No-Store", "GET => POST"),
		flaw("plain-password", "POST http://shop.example/in"+asForm+"password="+issued, "200 OK", "http: => https:",
			"shop.example => 127.0.0.1", "shop.example => [::1]", "shop.example => app.localhost", "password => colour"),
		flaw("plain-password", "GET http://shop.example/|Authorization: Basic "+issued, "200 OK", "Basic => Negotiate"),
		flaw("plain-session", "GET http://shop.example/"+loggedIn, "200 OK",
			"http: => https:", "sid => theme", "shop.example => localhost"),
	}
}

func pageCases() []testCase {
	const form = `<form method=POST action="/email"><input name=to></form>`
	return []testCase{
		flaw("csrf-form", "GET /"+loggedIn, asPage+form, "POST => get", "sid => theme",
			"/email => https://b.test/", "/email => /search", "name=to => type=password",
			"name=to => type=hidden name=_token", "name=to => type=hidden name=k value="+issued,
			`<form => <meta name="csrf-token"><form`, "<form => <!-- <form",
			"sid=abc => sid=abc; XSRF-TOKEN=1", "Vary: Accept => Set-Cookie: sid=abc; SameSite=Strict"),
		flaw("csrf-form", "GET /"+loggedIn, asPage+`<script nonce="a1b2c3d4e5">a={"build":"76af1fc25e"}</script>`+form,
			`"build" => "nonce"`, `"build": => requestToken=`, `<script nonce => <head data-requesttoken`,
			`<script nonce= => <meta name="_token" content=`,
			"/email => /email/"+issued, "/email => /email?_wpnonce=9faa9e614d", "/email => /email?k="+issued),
		flaw("csrf-form", "GET /"+loggedIn, asPage+`<script>accessToken="pk.76af1fc25e"</script>`+form),
		flaw("csrf-form", "GET /step/two"+loggedIn, asPage+"<form method=post></form>", "two => "+issued),
		flaw("csrf-form", "GET /"+loggedIn, asPage+`<form method=post action="/orders/3f2504e0-4f89-41d3-9a0c-0305e82c3301">`),
		flaw("csrf-form", "GET /"+loggedIn, asPage+`<form method=post action="/posts/ropes-of-2024/changeDeliveryAddress">`),
		flaw("csrf-form", "GET /"+loggedIn, asPage+form+"<input type=hidden name=_token>", "</form> => "),
		flaw("framing", "GET /"+loggedIn, asPage+form, "Vary => X-Frame-Options",
			"Vary: Accept => Content-Security-Policy: frame-ancestors 'none'", "sid => theme", "POST => get"),
		flaw("plain-form", "GET http://shop.example/", asPage+"<form><input type=Password></form>",
			"http: => https:", "Password => text"),
		flaw("plain-form", "GET /", asPage+`<form action="http://shop.example/in"><input type=password></form>`, "http: => https:"),
		flaw("mixed-content", "GET /", asPage+`<SCRIPT src="HTTP://b.test/a.js"></SCRIPT>`, "HTTP: => ",
			"b.test => localhost:3000", "<SCRIPT => &lt;SCRIPT", "<SCRIPT => <!--[if IE]><SCRIPT",
			"SCRIPT src => a href", "GET / => GET http://shop.example/",
			"Vary: Accept => Content-Security-Policy: upgrade-insecure-requests"),
		flaw("mixed-content", "GET /", asPage+`<link rel=stylesheet href=http://b.test/a.css>`, "stylesheet => canonical"),
		flaw("mixed-content", "GET /", asPage+`<form action="http://shop.example/find"></form>`, "http: => https:",
			"</form> => <input type=password>", "GET / => GET http://shop.example/"),
		flaw("mixed-media", "GET /", asPage+`<IMG alt=a src="HTTP://b.test/a.png">`,
			"HTTP: => https:", "src= => title=", "GET / => GET http://shop.example/",
			"Vary: Accept => Content-Security-Policy: upgrade-insecure-requests"),
		flaw("no-integrity", "GET /", asPage+`<script src="//unpkg.com/a@1"></script>`,
			"src= => integrity=sha384-a src=", "unpkg.com => shop.example"),
	}
}

func errorCases() []testCase {
	const mysql = "You have an error in your SQL syntax"
	long := strings.Repeat("<p>Ropes.</p>", 200)
	all := []testCase{
		flaw("sql-error", "GET /s", "500 Oops||"+mysql, mysql+" => Sorry", "/s => /s?q="+strings.ReplaceAll(mysql, " ", "+")),
		flaw("sql-error", "GET /s", asPage+"<pre>"+mysql, "<pre> => <code>", "<pre> => <h1>Fixing the message ",
			"<pre> => <p>If you see this error: ", "<pre> => "+long, "text/html => text/javascript"),
		flaw("sql-error", "GET /s?q=a'", asPage+long+"Query failed: "+mysql, "a' => a", "Query failed: => Our guide to"),
		flaw("sql-error", "GET /s", asJSON+`{"error":"SQLSTATE[42000]"}`, `"error" => "title"`),
		flaw("stack-trace", "GET /", "500 Oops||Traceback (most recent call last):", "Traceback => Sorry",
			"500 Oops|| => "+asPage+"<h1>Reading errors</h1><pre>", "500 Oops|| => 404 No|Content-Type: text/html||Popular posts, "),
		flaw("stack-trace", "GET /", asPage+long+"<b>Warning</b>: x in <b>/www/a.php</b> on line <b>12</b>", "<b> => &lt;b&gt;"),
		flaw("stack-trace", "POST /",
			"400 Bad|Content-Type: text/html||<pre>SyntaxError: Unexpected end.<br> &nbsp;at parse (/app/json.js:89:19)", "400 => 200"),
		flaw("debug-page", "GET /i.php", asPage+"<title>PHP 8.1.2 - phpinfo()</title>", "PHP 8.1.2 - => How to use"),
		flaw("debug-page", "GET /x",
			"404 No|Content-Type: text/html||You’re seeing this error because you have <code>DEBUG = True</code>", "404 => 200"),
	}
	for _, trace := range []string{
		"goroutine 7 [running]:", "\tat shop.Cart.add(Cart.java:12)", "at next (/app/route.js:137:13)",
		"at /app/index.js:9:3", `{"stack":"Error\n    at Object.<anonymous> (/app/a.ts:1:2)"}`,
		`at Shop.Cart.Add() in C:\Cart.cs:line 12`, "#0 /www/cart.php(12): add()", "app/cart.rb:12:in `add'",
	} {
		all = append(all, flaw("stack-trace", "GET /", "500 Oops||"+trace))
	}
	for _, message := range []string{
		`ERROR: unterminated quoted string at or near "'"`, "Unclosed quotation mark after the character string",
		"ORA-01756: quoted string", `{"e":"near \"x\": syntax error"}`,
		"sqlite3.OperationalError: no such table", "org.postgresql.util.PSQLException: x", "Unknown column 'a' in 'where clause'",
	} {
		all = append(all, flaw("sql-error", "GET /", "400 Bad||"+message))
	}
	return all
}

func fileCases() []testCase {
	return []testCase{
		flaw("settings-file", "GET /.env", asText+"# live|DB_PASSWORD="+issued, asText+" => "+asPage,
			".env => .env.example", ".env => notes", "200 => 404"),
		flaw("settings-file", "GET /Web.config", asText+"\ufeff<?xml version='1.0'?>|<configuration>", "configuration => error"),
		flaw("settings-file", "GET /prod.env", asText+"export DB_HOST=db", "prod.env => prod.env.sample"),
		flaw("settings-file", "GET /settings.json", asJSON+`{"db":{"password":"`+issued+`"}}`,
			issued+" => Password", issued+" => At least 8 letters", issued+" => ${PASSWORD_1}"),
		flaw("repository", "GET /.git/HEAD", asText+"ref: refs/heads/main", "ref: refs => Not found", ".git => docs"),
		flaw("source-code", "GET /db.php.bak", asText+"<?php|$a = 1;", "<?php => <html>",
			"/db. => /alice/blog/raw/main/db.", "/db. => /attachments/7/db."),
		flaw("source-code", "GET /db.php.bak", asText+"<?php|define('DB_PASSWORD', 'x');", "/db. => /wp-config."),
		flaw("directory-listing", "GET /my%20files/", asPage+"<title>Index of /my files</title>",
			"GET /my%20files/ => GET /blog/listings", "Index of / => Index of "),
		flaw("directory-listing", "GET /", asPage+"<title>Directory listing for /</title>"),
		flaw("source-map", "GET /a.js.map", asJSON+`{"version":3,"sourcesContent":["let a"]}`, `"let a" => `, asJSON+" => "+asPage),
		flaw("source-map-link", "GET /a.js", asScript+"f()|//# sourceMappingURL=a.js.map|", `|//# => ;s="//#`),
		flaw("graphql-introspection", "POST /graphql", asJSON+`{"data":{"__schema":{"types":[]}}}`,
			`{"types":[]} => null`, `"data" => "errors"`),
	}
}
