// Package madeup invents the lab's people, companies and passwords, afresh for each call.
package madeup

import (
	secure "crypto/rand"
	"math/rand/v2"
	"strings"
)

// Name returns a capitalised word of three syllables, which is too long to occur in other text by chance.
func Name() string {
	word := pick("br", "c", "dr", "f", "h", "kl", "m", "r", "st", "th", "v", "w") + vowel() +
		pick("ld", "mb", "nd", "rv", "lk", "sm", "rt", "nn") + vowel() +
		pick("b", "d", "l", "m", "n", "r", "v", "z") + vowel() + pick("n", "r", "s", "th", "ld", "ck")
	return strings.ToUpper(word[:1]) + word[1:]
}

// Domain returns a company's domain, under the top-level domain that is reserved for tests.
func Domain() string { return strings.ToLower(Name()) + ".test" }

// Password returns a password such as a person would choose to satisfy a policy.
func Password() string { return Name() + digits(3) + pick("!", "#", "$", "*") }

// Key returns a secret such as a program would generate.
func Key() string { return strings.ToLower(secure.Text()) }

func vowel() string { return pick("a", "e", "i", "o", "u") }

func pick(choices ...string) string { return choices[rand.IntN(len(choices))] }

func digits(count int) string {
	text := make([]byte, count)
	for i := range text {
		text[i] = '0' + rand.N[byte](10)
	}
	return string(text)
}
