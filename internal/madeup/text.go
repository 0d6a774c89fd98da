package madeup

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
)

const vocabulary = "anchor answer autumn basket blanket bottle bridge button cabin candle canvas carpet ceiling circle copper " +
	"corner cotton curtain desk drawer engine evening fabric feather field finger forest garden glass hammer handle harbour " +
	"island jacket kettle ladder lantern leather letter marble meadow mirror morning napkin orange packet paper pencil pillow " +
	"planet pocket ribbon river saddle shadow silver spring stone table thread timber valley velvet wagon walnut window " +
	"the and with for from of a to in"

// dice make up text from a seed.
type dice struct {
	*rand.Rand
	vocabulary []string
}

func newDice(seed uint64) dice {
	return dice{rand.New(rand.NewPCG(seed, 0)), strings.Fields(vocabulary)}
}

func (d dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) word() string { return d.oneOf(d.vocabulary...) }

func (d dice) words(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = d.word()
	}
	return strings.Join(words, " ")
}

// upTo returns at least one piece, and at most so many.
func (d dice) upTo(most int, piece func() string) []string {
	pieces := make([]string, 1+d.IntN(most))
	for i := range pieces {
		pieces[i] = piece()
	}
	return pieces
}

func (d dice) bytes(count int) []byte {
	random := make([]byte, count)
	for i := range random {
		random[i] = byte(d.Uint32())
	}
	return random
}

func (d dice) hex(digits int) string { return hex.EncodeToString(d.bytes(digits / 2)) }

func (d dice) secret() string { return base64.RawURLEncoding.EncodeToString(d.bytes(24)) }

func (d dice) collection() string {
	return d.oneOf("orders", "invoices", "products", "reviews", "tickets", "parcels", "coupons", "suppliers")
}

// record returns a JSON object such as an API lists.
func (d dice) record() string {
	return fmt.Sprintf(`{"id":%d,"revision":%q,"title":%q,"description":%q,"price":%d.%02d,"in_stock":%t,"labels":[%q,%q],`+
		`"seller":{"login":%q,"email":"%s.%s@shop.example"},`+
		`"link":"https://api.shop.example/v1/%s/%d","changed":"2026-02-%02dT08:30:00Z"}`,
		d.IntN(1e6), d.hex(24), d.words(3), d.words(12), d.IntN(900), d.IntN(100), d.IntN(2) == 0, d.word(), d.word(),
		d.word(), d.word(), d.word(), d.collection(), d.IntN(90_000), 1+d.IntN(28))
}

// section returns a part of a page. Now and then it has a form.
func (d dice) section() string {
	html := fmt.Sprintf(`<section class="card card-%s"><h2><a href="/%s/%d">%s</a></h2><p>%s.</p>`+
		`<img src="https://static.shop.example/img/%d.png" alt="%s"></section>`+"\n",
		d.word(), d.collection(), d.IntN(5000), d.words(3), d.words(30), 1+2*d.IntN(100), d.word())
	if d.IntN(200) == 0 {
		html += d.form()
	}
	return html
}

func (d dice) form() string {
	return `<form method="post" action="/account"><input type="hidden" name="csrf_token" value="` + d.secret() + `">` +
		`<input type="password" name="password"><button>Save</button></form>` + "\n"
}

// function returns a piece of a minified script.
func (d dice) function() string {
	return fmt.Sprintf(`function %s%d(e,t){var n=e.%s||{};if(!t)return n;for(var r=0;r<t.length;r++)n[t[r].%s]=%d;`+
		`return fetch("/v1/%s/"+e.id,{method:"GET"}).then(function(e){return e.json()}).catch(function(){e.status=%q})};`,
		d.word(), d.IntN(1000), d.word(), d.word(), d.IntN(100), d.collection(), d.words(4))
}
