package burpapi

import (
	"slices"
	"testing"
)

func TestMaskOptions(t *testing.T) {
	const given = `{"user": "tester", "certificate_password" : "a\"b", "hashed_key":"c", "password": ""}`
	const want = `{"user":"tester","certificate_password":"*****","hashed_key":"*****","password":""}`
	if got := MaskOptions(given); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSplitPositionsCountsBytes(t *testing.T) {
	plain, positions := SplitPositions("/§é§/§§")
	if plain != "/é/" || !slices.Equal(positions, []Position{{1, 3}, {4, 4}}) {
		t.Errorf("got %q and %v", plain, positions)
	}
}
