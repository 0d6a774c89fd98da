package words

import "testing"

func TestASetKnowsLongWordsAndPairsInAnyCase(t *testing.T) {
	s := Set{}
	s.AddJSON([]byte(`["Payroll\nid 7", 12345, "Zoë"]`))
	for text, want := range map[string]bool{
		"the PAYROLL page": true,
		"ID: 7":            true,
		"zoë":              true,
		"id":               false,
		"7 id":             false,
		"payrolls":         false,
		"12345":            false,
		"":                 false,
	} {
		if got := s.AnyIn([]byte(text)); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestASetKeepsOnlyWhatIsSharedAndNotRemoved(t *testing.T) {
	inChat, s := Set{}, Set{}
	inChat.AddJSON([]byte(`["payroll", "login"]`))
	s.AddShared([]byte("login salary payroll"), inChat)
	s.Remove([]byte("the login page"))
	if !s.AnyIn([]byte("payroll")) || s.AnyIn([]byte("login salary")) {
		t.Errorf("the set has the wrong %d words", len(s))
	}
}
