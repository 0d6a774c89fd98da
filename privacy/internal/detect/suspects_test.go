package detect

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyWordsThatLookLikePasswordsAreSuspects(t *testing.T) {
	password := "Harbor" + "kq90!"
	for want, cases := range [][]string{
		0: {
			"?state=Zq8xLp2Vn4Rt7Ys1Kd9Fg3Hj6Mw0Bc5A&code_challenge=4YPB0Hy4oC0miLCkrBg9DeTb",
			"commit 4a58b791df6af1d8303e61cd7bd5d47e446fcec2 of 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
			"see Issue#1234, Outer$Inner2 and Hello%20World2", "if(x)return Math2!==y", "It speaks OAuth2!", "50% of HTTP2*",
		},
		1: {"log in as bob with ~.", `{"hint":"~"}`, "<td>~</td>", "a=~&b=1", "Sunny" + "@2024", "Kq7!x2" + "Lm@Zr8"},
	} {
		for _, c := range cases {
			if got := len(slices.Collect(Suspects([]byte(strings.ReplaceAll(c, "~", password))))); got != want {
				t.Errorf("%s has %d suspects, want %d", c, got, want)
			}
		}
	}
}
