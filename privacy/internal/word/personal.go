package word

import "strings"

// personalRoles says which names hold personal data. A name counts by its last words, written as one.
var personalRoles = func() map[string]Role {
	all := map[string]Role{}
	for role, names := range map[Role]string{
		Email: `email mail emailaddress mailaddress courriel correo`,
		Phone: `phone telephone tel mobile mobilephone cellphone cell fax msisdn telefon telefono whatsapp phonenumber
			contactnumber portable celular`,
		Card: `card creditcard debitcard cardnumber ccnumber ccnum pan`,
		IBAN: `iban`,
		NationalID: `ssn socialsecurity sin nino nationalinsurance nationalid nationalidentity passport taxid tin taxpayerid
			governmentid personalid identitynumber idnumber idcard identitycard driverlicense driverslicense driverslicence
			drivinglicence cpf curp dni nie nif bsn pesel aadhaar personnummer codicefiscale steuerid nhsnumber ninumber`,
		Birth: `dob birth birthday birthdate dateofbirth bday born geburtsdatum geburtstag datenaissance naissance nacimiento birthdt`,
		Street: `address addr street streetaddress strasse adresse anschrift direccion indirizzo rue location shipto billto
			deliverto adrline strtnm`,
		PersonName: `firstname lastname middlename givenname familyname maidenname surname forename fullname realname legalname
			fname lname cardholder cardholdername nameoncard ccname holdername vorname nachname prenom apellido apellidos
			cognome sobrenome voornaam achternaam nazwisko efternamn fornamn`,
		Person: `author committer customer contact recipient patient employee person passenger beneficiary holder owner member
			guest sender payee applicant candidate student user assignee reporter createdby assistant spouse guardian`,
	} {
		for name := range strings.FieldsSeq(names) {
			all[name], all[name+"s"] = role, role
		}
	}
	return all
}()

// personalSuffixes may follow a name of personalRoles: phone_no, address_line_1.
var personalSuffixes = NewList(`number numbers num no nr line lines`)

// partyWords make the name after them that of a person, though they are no person by themselves: billing_name.
var partyWords = NewList(`billing shipping delivery client buyer`)

// NamesParty reports whether a name is that of a person's record: author, billing_details.
func NamesParty(name []byte) bool {
	return len(name) > 0 && (RoleOf(name) == Person || HasWord(name, partyWords))
}

// personalRole returns the kind of personal data that a name announces, given its last word and what stands before that.
func personalRole(rest, w []byte) Role {
	role := roleOfLastWords(rest, w)
	switch {
	case role != NoRole:
		return role
	case personalSuffixes.Has(w), len(w) == 1 && len(rest) > 0: // Salesforce's SSN__c
		return roleOfLastWords(cutLastWord(rest))
	case !Equal(w, "name"):
		return NoRole
	}
	rest, w = cutLastWord(rest)
	if partyWords.Has(w) || roleOfLastWords(rest, w) == Person && !Equal(w, "user") {
		return Person
	}
	return NoRole
}

// roleOfLastWords looks up the last three words of a name, then the last two, and then the last, w.
func roleOfLastWords(rest, w []byte) Role {
	var buffer [longest]byte
	if len(rest) == 0 {
		return personalRoles[string(lowered(&buffer, w))]
	}
	rest, second := cutLastWord(rest)
	_, third := cutLastWord(rest)
	var joined [3 * longest]byte
	name := joined[:0]
	for _, part := range [][]byte{third, second, w} {
		name = append(name, lowered(&buffer, part)...)
	}
	last := min(len(w), longest)
	for _, size := range []int{len(name), min(len(second), longest) + last, last} {
		if role := personalRoles[string(name[len(name)-size:])]; role != NoRole {
			return role
		}
	}
	return NoRole
}

// IsPlainName reports whether a field is called just "name" or "display name", which products have as well as people.
func IsPlainName(name []byte) bool {
	rest, w := cutLastWord(name)
	if !Equal(w, "name") {
		return Equal(w, "displayname")
	}
	_, before := cutLastWord(rest)
	return len(before) == 0 || Equal(before, "display") || Equal(before, "your") ||
		RoleOf(before) == Person && !Equal(before, "user") || At(rest, len(rest)-1) == '['
}

// CommonWord reports whether a word of a person's name also stands in pages for other reasons, as Mark and May do.
func CommonWord(w []byte) bool {
	return NoName(w) || wordlikeNames.Has(w)
}

// NoName reports whether a word shows that some capitalised words are a caption, or the name of a company or a thing.
func NoName(w []byte) bool {
	return OrganisationWord(w) || literals.Has(w) ||
		(Everyday(w) || roleOfWord(w) != NoRole || roleOfLastWords(nil, w) != NoRole) && !wordlikeNames.Has(w)
}

// OrganisationWord reports whether a word shows that a name is that of a company, a role or a thing, not of a person.
func OrganisationWord(w []byte) bool { return organisationWords.Has(w) }

var (
	// wordlikeNames are names, titles and particles that are also words of pages.
	wordlikeNames = NewList(`mark may will bill page price long short young best read reed hall house home king love hope grace
		rose lane park hill wood field stone street day week march april june august summer winter spring autumn sun mon
		jan mar black white brown green gray grey blue red gold silver bell case cook close chase cross drew frank grant guy
		major max min new old rich rob strong west east north south free good little small power post rule sale sales
		banks bond book box bridge cash church dean early fields ford forest fox glass golden hand head key land law line
		low high man mills moon more pass pay pool ray real rock royal sharp sky star start state story swift ward water way
		wells french english german jordan georgia france paris london chad india mr mrs miss dr prof sir van von der den
		del las los and doe none unknown anonymous guest demo first last full given family middle one two not asc desc yes off`)
	organisationWords = NewList(`ltd limited inc llc llp plc corp corporation company co gmbh ag bv sarl group holdings bank shop
		store team support service services system systems admin admins administrator administrators bot project app
		account accounts department office university foundation software solutions technologies labs org organization
		organisation site website server manager developers users user test default notification notifications alert
		alerts the of for example sample dummy editor reader visitor nom nombre nome`)
)
