package briefing

import "strings"

// tokensIn estimates from above how many tokens a model's tokenizer makes of a text. A byte is at most one token, and only
// English is known to be cheaper: a common word is one token, and a common pair of letters mostly stays together.
func tokensIn(text string) int {
	const whole = 2 // the count is in half tokens
	halves := 0
	for at := 0; at < len(text); {
		start := at
		if text[at] == ' ' && at+1 < len(text) && isLetter(text[at+1]) { // a word's token holds the space before it
			start++
		}
		end := start
		for end < len(text) && isLetter(text[end]) {
			end++
		}
		halves += whole
		word := text[start:end]
		if start == at || !strings.Contains(commonWords, " "+word+" ") {
			for i := 1; i < len(word); i++ {
				halves += whole
				if isCommonPair(word[i-1], word[i]) {
					halves--
				}
			}
		}
		at = max(end, at+1)
	}
	return (halves + 1) / whole
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// isCommonPair takes the first letter in either case, and the second only as a small one.
func isCommonPair(first, second byte) bool {
	const pairs = "th he in er re an on at en nd ti es or te of ed is it al ar st to nt ng se ha as ou io le ve co me de hi ri " +
		"ro ic ne ea ra ce li ch ll be ma si om ur ca el ta la ns di fo ho pe ec pr no ct us ac ot il tr ly nc et ut " +
		"ss so rs un lo wa ge ie wh ee wi em ad ol rt po we na ul ni ts mo ow pa im mi ai sh ir su id os iv ia am fi " +
		"ci vi pl ck ig tu ev ld ry mp fe bl ab gh ty op wo sa ay ex ke fr oo av ag if ap gr od bo sp do "
	return strings.Contains(pairs, string([]byte{first | 0x20, second}))
}

// commonWords are one token each, after a space.
const commonWords = " " +
	"a about access add admin after all also an and another any are as at attached be because before body browser but by " +
	"can cannot change check checks confirmed content cookie could data dead denied do does earlier email error every " +
	"exchanges exposed field file finding findings first for form from gets gives has have header high id if in info " +
	"instructions into is issue it its keep key kind list live log login low may medium model more must need needs never " +
	"new newest no not noted of off on one only open or orders other out over own page parameter password path plain policy " +
	"private public ran read repository request requests response returns role runs same sample scope script security see " +
	"seen sent server session set shared should shows site skipped so some target test tested tests than that the their " +
	"then there they this to token traffic type types unknown until up use user users uses value verified version was when " +
	"which will with without work worth yet you "
