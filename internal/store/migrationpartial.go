package store

const migrationPartial = `
`
