package builtin

import (
	"errors"
	"strconv"
	"strings"
)

// An exchangeID is an integer in the schema, and also takes what models write instead: "12", "#12" and "@12".
type exchangeID int64

func (id *exchangeID) UnmarshalJSON(written []byte) error {
	n, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(written), `"#@ `), ".0"), 10, 64)
	if err != nil {
		return errors.New("an exchange id must be a JSON integer, such as 12 for #12; call again with one")
	}
	*id = exchangeID(n)
	return nil
}
