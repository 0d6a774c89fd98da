package users

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/seeded"
)

// Each style is a login and a later request. $U is the user's name, $B their Basic header, $T a token of theirs,
// and $G one that they had as a visitor.
func TestUnusualWaysToLogIn(t *testing.T) {
	const (
		form   = "|Content-Type: application/x-www-form-urlencoded||"
		json   = "|Content-Type: application/json||"
		inside = ` => 200|Content-Type: text/html||<a href="/logout">bye</a>`
	)
	stories := map[string]story{}
	for name, steps := range map[string][]step{
		"an application called a tracker": {
			"POST /desk/" + form + "@action=Login&__login_name=$U&__login_password=pw => 302|Set-Cookie: desk_session_Issuetracker=$T",
			"GET /desk/a|Cookie: desk_session_Issuetracker=$T => 200",
		},
		"an application called flashcards": {
			"POST /login" + form + "user=$U&password=pw => 302|Set-Cookie: flashcards_session=$T",
			"GET /a|Cookie: flashcards_session=$T => 200",
		},
		"Basic once, and then a cookie": {
			"GET /login|$B|Cookie: app_session=$G => 302|Location: /|Set-Cookie: app_auth=$T",
			"GET /|$B|Cookie: app_auth=$T => 200", "GET /a|Cookie: app_auth=$T => 200",
		},
		"Basic anywhere, and then a cookie": {
			"GET /start|$B => 302|Location: /|Set-Cookie: app_auth=$T",
			"GET /|$B|Cookie: app_auth=$T => 200", "GET /a|Cookie: app_auth=$T" + inside,
		},
		"German JSON": {
			"POST /api/anmeldung" + json + `{"benutzer":"$U","kennwort":"pw"} => 200` + json + `{"schluessel":"$T"}`,
			"GET /api/a|Authorization: Bearer $T => 200",
		},
		"Polish JSON, with a token that is renewed": {
			"POST /sesje" + json + `{"uzytkownik":"$U","haslo":"pw"} => 200` + json + `{"dane":{"zeton":"$Ta","odnowienie":"$G"}}`,
			"GET /ja|Authorization: Bearer $Ta => 200",
			"POST /sesje/odnow" + json + `{"odnowienie":"$G"} => 200` + json + `{"dane":{"zeton":"$Tb"}}`,
			"GET /ja|Authorization: Bearer $Tb => 200",
		},
		"Spanish, at an address that does not say login": {
			"POST /entrar" + form + "usuario=$U&clave=pw => 303|Location: /inicio|Set-Cookie: galleta=$T",
			"GET /a|Cookie: galleta=$T => 200",
		},
		"a form with many fields, which belay sends": {
			"belay POST /" + form + "a=1&b=2&c=3&d=4&e=5&f=6&login=$U&password=pw => 302|Set-Cookie: sid=$T",
			"GET /a|Cookie: sid=$T => 200",
		},
		"a wiki's fields": {
			"POST /doku.php" + form + "id=start&do=login&u=$U&p=secret-word&r=1 => 302|Set-Cookie: DW=$T", "GET /a|Cookie: DW=$T => 200",
		},
		"one-letter fields": {
			"POST /login" + form + "u=$U&p=secret-word => 302|Location: /|Set-Cookie: s=$T", "GET /a|Cookie: s=$T => 200",
		},
		"a header of the application's own": {
			"POST /api/v2/login" + json + `{"name":"$U","secret":"pw"} => 200` + json + `{"ticket":"$T"}`,
			"GET /api/a|X-Ticket: $T => 200",
		},
		"a token as the whole answer": {
			"POST /api/login" + json + `{"username":"$U","password":"pw"} => 200|Content-Type: text/plain||$T`,
			"GET /api/a|X-Auth: $T => 200",
		},
		"a GraphQL mutation": {
			"POST /graphql" +
				json + `{"query":"mutation($i:In!){tokenCreate(input:$i){jwt}}","variables":{"i":{"login":"$U","password":"pw"}}}` +
				" => 200" + json + `{"data":{"tokenCreate":{"jwt":"$T"}}}`,
			"GET /a|Authorization: JWT $T => 200",
		},
		"a cookie that is the user's name": {
			"POST /login" + form + "user=$U&password=pw => 302|Location: /|Set-Cookie: who=$U", "GET /a|Cookie: who=$U => 200",
		},
		"a session that the login does not change": {
			"POST /index.php|Cookie: KB=$G" + form + "username=$U&password=pw => 302|Location: /home", "GET /home|Cookie: KB=$G" + inside,
		},
	} {
		var s story
		for _, user := range []string{"alice", "bob"} {
			fill := strings.NewReplacer("$U", user, "$B", basic(user+":a-password"), "$T", seeded.Token(user), "$G",
				seeded.Token("guest"+user))
			for _, one := range steps {
				s.steps = append(s.steps, fill.Replace(one))
				s.makers = strings.TrimSpace(s.makers + " " + user)
			}
		}
		stories[name] = s
	}
	tell(t, stories)
}

func TestAKeyThatCameBesideCookiesOutlivesThem(t *testing.T) {
	key := "Authorization: token " + seeded.Token("key")
	tell(t, map[string]story{"a new login": {
		steps: []step{
			login("alice", "", "sid=alice-1"), "GET /api|Cookie: sid=alice-1|" + key + " => 200",
			"POST /logout|Cookie: sid=alice-1 => 302", login("alice", "", "sid=alice-2"),
		},
		makers: "alice alice alice alice",
		credentials: wants{
			"alice GET /api|Cookie: sid=alice-1|" + key: "live: sid=alice-2@4 Authorization=token " + seeded.Token("key") + "@2",
			"alice": "live: sid=alice-2@4",
		},
	}})
}

func TestAVisitorsPageIsNoLoginWhereLoginsRedirect(t *testing.T) {
	guest := "Cookie: sid=" + seeded.Token("guest")
	tell(t, map[string]story{"after a logout": {
		steps: []step{
			login("alice", "", "sid=alice-1"), "POST /logout|Cookie: sid=alice-1 => 302",
			"belay POST /login|" + guest + "||user=alice&password=pw => 200" + asHTML + "<h1>Suche</h1>",
		},
		makers:      "alice alice -",
		credentials: wants{"alice": "dead…"},
	}})
}

func TestOneRosterChoosesASessionForEachFolderAndKind(t *testing.T) {
	bearer := "Authorization: Bearer " + seeded.Token("bearer")
	tell(t, map[string]story{"three sessions": {
		steps: []step{
			login("alice", "", "sid=alice-1; Path=/shop"), login("alice", "", "sid=alice-2; Path=/wiki"),
			`POST /api/login||user=alice&password=pw => 200|Content-Type: application/json||{"token":"` + seeded.Token("bearer") + `"}`,
			"GET /shop/api|" + bearer + " => 200",
		},
		makers: "alice alice alice alice",
		credentials: wants{
			"alice GET /shop/a|Cookie: sid=some-one": "live: sid=alice-1@1",
			"alice GET /wiki/a|Cookie: sid=some-one": "live: sid=alice-2@2",
			"alice GET /shop/a|" + bearer:            "live: Authorization=Bearer…",
		},
	}})
}

func TestASessionEndsInAnyLanguage(t *testing.T) {
	begun := []step{
		"POST /entrar||usuario=alice&clave=pw => 303|Location: /inicio|Set-Cookie: sid=alice-1", "GET /a|Cookie: sid=alice-1 => 200",
	}
	ends := func(last step, want string) story {
		return story{steps: append(slices.Clip(begun), last), makers: "alice alice alice", credentials: wants{"alice": want}}
	}
	tell(t, map[string]story{
		"a logout":                ends("GET /cerrar-sesion|Cookie: sid=alice-1 => 302|Location: /", "dead…"),
		"a redirect to the login": ends("GET /a|Cookie: sid=alice-1 => 302|Location: /entrar?volver=/a", "dead…"),
		"a redirect elsewhere":    ends("GET /a|Cookie: sid=alice-1 => 302|Location: /inicio", "live…"),
		"leaving a group":         ends("GET /grupos/7/salir|Cookie: sid=alice-1 => 302|Location: /", "live…"),
	})
}

func TestWhoAmIInAnotherLanguage(t *testing.T) {
	tell(t, map[string]story{"German": {
		steps: []step{
			"GET /api/ich|Authorization: Bearer " + seeded.Token("a") +
				` => 200|Content-Type: application/json||{"daten":{"benutzer":"ida"}}`,
		},
		makers: "ida",
	}})
}
