package known

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"belay/privacy/internal/detect"
)

func TestTokensOfOneLetterCaseWithDigitsAreUnguessable(t *testing.T) {
	const tries = 5000
	for alphabet, allowed := range map[string]int{
		"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567":     tries / 100,
		"abcdefghijklmnopqrstuvwxyz012345":     tries / 100,
		"abcdefghijklmnopqrstuvwxyz0123456789": tries / 100,
	} {
		missed, token := 0, make([]byte, 26)
		random := rand.New(rand.NewPCG(1, 2))
		for range tries {
			for i := range token {
				token[i] = alphabet[random.IntN(len(alphabet))]
			}
			if StrengthOf(token, detect.Cookie, detect.Named) != Unguessable {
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
		"Geschwindigkeitsbeschraenkung", "KRZYSZTOFBRZECZYSZCZYKIEWICZ", "szczepan.wojciechowski1984",
		"muvaffakiyetsizlestiricilestirme",
		base64.StdEncoding.EncodeToString([]byte("user=admin;id=1042")), hex.EncodeToString([]byte("role:admin|zelda")),
	} {
		if StrengthOf([]byte(words), detect.Cookie, detect.Named) == Unguessable {
			t.Errorf("%s counts as unguessable", words)
		}
	}
}

func TestHiddenNamesAndNumbersStayGuessable(t *testing.T) {
	for _, hidden := range []string{"zelda.quill1984@examples.com", "ACME-2024-000123-EU7", "Summer2024Winter25"} {
		if StrengthOf([]byte(hidden), detect.Pattern, 0) == Unguessable {
			t.Errorf("%s counts as unguessable", hidden)
		}
	}
}
