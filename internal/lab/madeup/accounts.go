package madeup

import (
	"fmt"
	"strconv"
	"strings"
)

// card returns a Visa or Mastercard number, in one piece or in groups of four.
func card() string {
	number := pick("42", "45", "51", "55") + digits(13)
	number += luhnDigit(number)
	return strings.Join([]string{number[:4], number[4:8], number[8:12], number[12:]}, pick("", " "))
}

// luhnDigit returns the check digit that follows a number.
func luhnDigit(number string) string {
	sum := 0
	for i := range len(number) {
		digit := int(number[len(number)-1-i] - '0')
		if i%2 == 0 {
			digit *= 2
		}
		sum += digit/10 + digit%10
	}
	return strconv.Itoa((10 - sum%10) % 10)
}

// iban returns a German or a British IBAN.
func iban() string {
	country, account := "DE", digits(18)
	if pick("DE", "GB") == "GB" {
		country, account = "GB", strings.ToUpper(Name()[:4])+digits(14)
	}
	return country + ibanCheckDigits(country, account) + account
}

// ibanCheckDigits returns the two digits between the country and the account, as ISO 13616 defines them.
func ibanCheckDigits(country, account string) string {
	rest := 0
	for _, c := range account + country + "00" {
		if c >= 'A' {
			rest = (rest*100 + int(c-'A') + 10) % 97
		} else {
			rest = (rest*10 + int(c-'0')) % 97
		}
	}
	return fmt.Sprintf("%02d", 98-rest)
}
