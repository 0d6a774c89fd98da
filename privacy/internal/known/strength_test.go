package known

import (
	"math/rand/v2"
	"testing"

	"belay/privacy/internal/scan"
)

func TestTokensOfOneLetterCaseAreUnguessable(t *testing.T) {
	const tries = 5000
	for alphabet, allowed := range map[string]int{
		"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567":     tries / 400,
		"abcdefghijklmnopqrstuvwxyz012345":     tries / 400,
		"abcdefghijklmnopqrstuvwxyz0123456789": tries / 400,
		"abcdefghijklmnopqrstuvwxyz":           tries / 100,
	} {
		missed, token := 0, make([]byte, 26)
		random := rand.New(rand.NewPCG(1, 2))
		for range tries {
			for i := range token {
				token[i] = alphabet[random.IntN(len(alphabet))]
			}
			if StrengthOf(token, scan.Cookie, scan.Named) != Unguessable {
				missed++
			}
		}
		if missed > allowed {
			t.Errorf("%d of %d tokens from %s count as guessable", missed, tries, alphabet)
		}
	}
}

func TestJoinedWordsStayGuessable(t *testing.T) {
	for _, words := range []string{
		"correcthorsebatterystaple", "administratorsgroup2024", "THISISTHESESSIONSECRET", "pleasechangemeinproduction",
		"xxxxxxxxxxxxxxxxxxxxxxxx", "jamesadministrator2024",
	} {
		if StrengthOf([]byte(words), scan.Cookie, scan.Named) == Unguessable {
			t.Errorf("%s counts as unguessable", words)
		}
	}
}
