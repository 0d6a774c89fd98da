package madeup

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A Person has one value of each kind of personal data.
type Person struct {
	Given      string `json:"first_name"`
	Family     string `json:"last_name"`
	Email      string `json:"email"`
	Phone      string `json:"phone"`
	Address    string `json:"address"`
	Card       string `json:"card_number"`
	IBAN       string `json:"iban"`
	NationalID string `json:"national_id"`
	Birth      string `json:"date_of_birth"`
}

// NewPerson returns someone with a mailbox at a domain. The phone number is from a range that is reserved for fiction,
// and the national id from one that is not issued.
func NewPerson(domain string) Person {
	given, family := Name(), Name()
	return Person{
		Given:      given,
		Family:     family,
		Email:      strings.ToLower(given+"."+family) + "@" + domain,
		Phone:      pick("+44 7700 900"+digits(3), "(202) 555-01"+digits(2), "+1-415-555-01"+digits(2)),
		Address:    fmt.Sprintf("%d %s %s, %s", 1+rand.IntN(900), Name(), pick("Street", "Road", "Lane", "Court"), Name()),
		Card:       card(),
		IBAN:       iban(),
		NationalID: pick("QQ"+digits(6)+pick("A", "B", "C", "D"), "9"+digits(2)+"-4"+digits(1)+"-"+digits(4)),
		Birth:      time.Date(1950, time.January, 1+rand.IntN(50*365), 0, 0, 0, 0, time.UTC).Format(time.DateOnly),
	}
}

// FullName returns the given name and the family name.
func (p Person) FullName() string { return p.Given + " " + p.Family }
