package privacy

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ruleCases are texts by the rule that reads them. What is in «» must vanish,
// and all the rest must survive. A slot with a shape's name is filled at run time.
var ruleCases = map[string][]string{
	"cookies": {
		`<meta http-equiv="Set-Cookie" content="u=«tok»; path=/">`,
		"GET / HTTP/1.1\r\nCookie: theme=«dark»; uid=«tok»\r\nAccept: */*\r\n\r\n",
		"HTTP/1.1 200 OK\r\nSet-Cookie: a=«tok»; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b=«hex»; HttpOnly\r\n\r\n",
		`document.cookie = "visit=«tok»; path=/";`,
		`{"cookies":[{"name":"lb","value":"«hex»","path":"/"}]}`,
		`curl -b 'lb=«tok»; n=«3»' /cart`,
		"We use a cookie to remember your basket.",
	},
	"headers": {
		`got Bearer "«tok»" twice`,
		"Sec-WebSocket-Protocol: access_token, «ws7Tok9912ab»",
		"<p>Your temporary password is: <b>«pw»</b></p>",
		"Sec-WebSocket-Protocol: Bearer, «hex», chat",
		`{"csrfHeader":"X-CSRF-TOKEN","authHeader":"«tok»"}`,
		"GET / HTTP/1.1\r\nAuthorization: Bearer «tok»\r\nX-API-Key: «hex»\r\nX-Request-Id: 7d0c1e52\r\n\r\n",
		"> Proxy-Authorization: Basic «login»\n> Accept: text/css\n",
		"retrying with Bearer «tok» in 3s",
		`WWW-Authenticate: Bearer realm="shop"`,
		"The Basic plan has no Bearer bonds.",
	},
	"fields": {
		"GET /a;jsessionid=«hex»/cart HTTP/1.1\r\n\r\n",
		`var token string = "«marmaladequo»"`,
		`proxy_set_header Authorization "Token «marmaladequo»";`,
		"Uid=sa;Pwd={«pw»};Encrypt=yes",
		"Server=db;Password=«plum fig quince»;Encrypt=yes",
		"/in?password[first]=«pw»&key=${key}",
		"/cb?code=«tok»&state=open&status_code=200",
		`<a href="/in?page=2&amp;sid=«hex»&amp;sort=new">`,
		"POST /in HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\nuser%5Bpassword%5D=«pw»&q=1'+OR+1=1--",
		"Data Source=db;User Id=sa;Password=«pw»;Encrypt=yes",
		"level=info token=«tok» took=3ms",
	},
	"json": {
		`{"passwordDigest":"«marmalade»","last_auth":"2026-01-02T03:04:05Z"}`,
		`{"access_token":"«tok»","token_type":"bearer","expires_in":3600,"cache_key":"home"}`,
		`{"pass\u0077ord" : "«pw»", "has_password": true, "secret": null}`,
		`{"tokens":["«tok»","«hex»"],"count":2}`,
		`{"session":{"id":"«tok»","user":{"name":"alice"}}}`,
		`{"kty":"EC","x":"f83OJ3D2xF1Bg8vub9tLe1gHMzV76e8T","d":"«tok»"}`,
		`{"form":[["password","«marmalade»"],["q","oak"]],"required":["password","username"]}`,
		`{"code":"NOT_FOUND","password":"${DB_PASSWORD}"}`,
	},
	"labels": {
		`[{"ParameterKey":"DBPassword","ParameterValue":"«pw»"},{"header":"X-API-Key","value":"«tok»"}]`,
		`<input type="submit" name="change_password" value="Change it"><button name="auth" value="login"><button name="token" value="«tok»">`,
		`<input value="«tok»" type="hidden" name="_csrf"><input name="q" value="oak">`,
		`<meta name="csrf-token" content="«tok»">`,
		`[{"name":"client_secret","value":"«tok»"},{"key":"colour","value":"teal"}]`,
		"--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n«pw»\r\n--b--\r\n",
	},
	"markup": {
		`<apiKeys><string>«tok»</string><string>«hex»</string></apiKeys><password value="«pw»"/>`,
		"Send <token> with each call.",
		`<ns:Password type="text">«pw»</ns:Password><user>alice</user>`,
		`<token><![CDATA[«tok»]]></token><code>x = 1</code>`,
		`<key>api_key</key><string>«tok»</string>`,
		`<tr><td>DB_PASSWORD</td><td>«pw»</td></tr>`,
		`<textarea name="secret">«tok»</textarea>`,
		`<p>Password: <b>«pw»</b></p><p>API key:<span class="key"><code>«tok»</code></span></p>`,
		"<p><b>Password</b>: «pw»</p><p><strong>Token</strong>: <code>«tok»</code></p>",
		"<p>Password: <em>required</em></p><p><b>Token</b>: see the settings</p><p>Secret: <code>{{secret}}</code></p>",
	},
	"settings": {
		"id,password,role\n1,«pw»,admin\n2,\"«a,b»\",guest\n",
		"password = '''\n«pw»\n'''\npwd: '«it''s»'\n",
		"proxy_set_header X-API-Key «vupolikamezu»;",
		"PWD=/var/www\nsecret: <%= ENV['S'] %>\n",
		"db:\n  password: «pw» # rotate\n  port: 5432\n",
		"secrets:\n  - «tok»\n  - «hex»\nreplicas: 2\n",
		"private_key: |\n  «tok»\nname: web\n",
		"export API_KEY=«tok»\nDEBUG=1\n",
		"requirepass «tok»\n",
		`a:1:{s:8:"password";s:14:"«pw»";}`,
	},
	"scripts": {
		`let secret: string = "«pw»"; c.setPassword("«pw»"); o.token ||= "«pw»"; k = env.API_KEY || "«pw»";`,
		`$("#password").val("«pw»"); byId("token").value = "«tok»"; f({pin:«48151623»,user:1})`,
		"String PASSWORD =\n    \"«pw»\";",
		`$token = bin2hex($b); $q = "WHERE password='$password'";`,
		`localStorage.setItem("token", "«tok»");`,
		`if (password === "«pw»") go();`,
		`const secret = process.env.S || "«tok»";`,
		`var token=e.token,n={password:t.value,key:"Enter"};fetch("/a?token="+t)`,
	},
	"commands and links": {
		"shop:«pw»@tcp(db:3306)/orders",
		"jdbc:oracle:thin:scott/«pw»@db:1521",
		"ALTER ROLE b WITH PASSWORD '«vupolikamezu»';",
		"Your API key is: «tok»",
		"curl -u alice:«pw» /me",
		`curl -u alice:"«pw»" /me`,
		"mysql -u root -p«pw» shop",
		"login --password «pw» --verbose",
		"postgres://app:«pw»@«host»:5432/shop",
		"https://«hex»:«x-oauth-basic»@«host»/shop.git",
		"postgres://reporting_readonly_2024:«pw»@«host»/shop",
		"curl -u «tok»:«X» /me",
		"curl -u «tok»: /me",
		"curl -u userid:«pw» /me",
		"curl -sSLu alice:«pw» /me",
		"curl -ualice:«pw» /me",
		"curl --user=alice:«pw» --proxy-user  bob:«pw» /me",
		"curl \\\n-U alice:«pw»\t-u bob:«pw» /me",
		"curl -u alice+test@«host»:«pw» /me",
		`curl -u 'CORP\alice:«pw»' /me`,
		"curl -u 'alice:«correct horse 9»' /me",
		`curl -u "bob2":"«pw»" /me`,
		"curl -u :«pw» /me",
		"curl -H 'A: b' -u ':«pw»' /me",
		`{"run":"sh -c \"curl -u alice:«pw»\" twice"}`,
		"the admin-user id:42, ls -lu a:b, date -u +%H:%M, p { -user-select:none }",
		"the admin-user password: «pw»",
		"Open /account/reset/«tok» today",
		"Your password is «pw»",
	},
	"shapes": {
		"seen «jwt» twice", "id «aws» left", "(«github»)",
		"-----BEGIN " + "PRIVATE KEY-----\n«tok»\n-----END " + "PRIVATE KEY-----\n",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8 in sk-fading-circle",
	},
	"echoes": {
		`{"password":"«pw»","message":"no user has «pw» here"}`,
		`{"body":"{\"secret\":\"«tok»\"}","next":"%2Fa%3Fsid%3D«hex»%26p%3D1"}`,
	},
	"hosts": {
		`{"authority":"ROLE_ADMIN"}`,
		"refused: db/«10.20.30.40»:5432",
		"GET / HTTP/1.1\r\nHost: «host»:8443\r\nUser-Agent: Chrome/126.0.0.0\r\n\r\n",
		`<img src="//«host»/logo.png"> mail bob@«mail.example.org»`,
		"from «10.20.30.40» and [«2001:db8::17»]:443 at 10:15:00",
		`<svg xmlns="http://www.w3.org/2000/svg"/> e.target.value java.io app.min.js`,
	},
}

// allRuleCases returns them in a fixed order, which seeded tests need.
func allRuleCases() (all []string) {
	for _, rule := range slices.Sorted(maps.Keys(ruleCases)) {
		all = append(all, ruleCases[rule]...)
	}
	return all
}

// madeUp returns n characters that take turns between the alphabets, as no word does.
func madeUp(random *rand.Rand, n int, alphabets ...string) string {
	made := make([]byte, n)
	for i := range made {
		alphabet := alphabets[i%len(alphabets)]
		made[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(made)
}

const smallLetters, capitalLetters, decimalDigits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"

func madeUpToken(random *rand.Rand, n int) string {
	return madeUp(random, n, smallLetters, decimalDigits, capitalLetters)
}

func madeUpJWT(random *rand.Rand) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":"%d"}`, random.Uint64())) + "." + madeUpToken(random, 43)
}

var slotOfCase = regexp.MustCompile("«[^»]*»")

// fillSlots returns a case's text, and the values that it put there.
func fillSlots(random *rand.Rand, form string) (text string, values []string) {
	shapes := map[string]string{
		"tok": madeUpToken(random, 32), "hex": madeUp(random, 32, "abcdef", decimalDigits), "pw": madeUpToken(random, 14),
		"jwt": madeUpJWT(random), "aws": "AK" + "IA" + madeUp(random, 16, capitalLetters, "234567"), "github": "gh" + "p_" + madeUpToken(random, 36),
		"login": base64.StdEncoding.EncodeToString([]byte("alice:" + madeUpToken(random, 12))), "host": madeUp(random, 8, smallLetters) + ".shop.example",
	}
	return slotOfCase.ReplaceAllStringFunc(form, func(slot string) string {
		value := strings.Trim(slot, "«»")
		if made, ok := shapes[value]; ok {
			value = made
			values = append(values, made)
		}
		return value
	}), values
}

var anyStandIn = regexp.MustCompile(`\[(REDACTED|STRIPPED|JWT_REDACTED)\]|host-[0-9a-f]{12}\.local`)

func TestEachRuleHidesItsValuesAndNothingElse(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 1)), mustRedactor(t, Options{Mode: Strict})
	for _, form := range allRuleCases() {
		text, _ := fillSlots(random, form)
		out := r.Text(text).String()
		if anyStandIn.ReplaceAllString(out, "«»") != slotOfCase.ReplaceAllString(form, "«»") {
			t.Errorf("%q\nbecame %q", form, out)
		}
	}
}
