# Makes the tables, the settings, the custom fields, and the accounts of alice and bob.
module Seed
  def self.fill_database(lab)
    migrate
    Redmine::DefaultData::Loader.load("en")
    configure(lab)
    add_custom_fields
    # The migrations make an administrator with a well-known password, whose account becomes alice's.
    save_account(User.find_by!(login: "admin"), lab["alice"])
    save_account(User.new, lab["bob"])
  end

  def self.migrate
    ActiveRecord::Migration.verbose = false
    ActiveRecord::Migrator.migrations_paths = [Rails.root.join("db/migrate").to_s]
    ActiveRecord::Base.connection.migration_context.migrate
    ActiveRecord::Base.descendants.each(&:reset_column_information)
  end

  def self.configure(lab)
    by_mailed_link = "1"
    Setting.self_registration = by_mailed_link
    Setting.host_name = lab["authority"]
    Setting.mail_from = lab["sender"]
    Setting.plain_text_mail = "1"
    Setting.rest_api_enabled = "1"
    Setting.autologin = "30"
  end

  # The Go code knows these by their ids, which count from 1.
  def self.add_custom_fields
    types = { "Phone" => "string", "Date of birth" => "date", "Street address" => "string", "National ID" => "string" }
    types.each do |name, type|
      UserCustomField.create!(name: name, field_format: type)
    end
    ["Customer name", "Refund account"].each do |name|
      IssueCustomField.create!(name: name, field_format: "string", is_for_all: true, trackers: Tracker.all)
    end
  end

  def self.save_account(account, user)
    account.update!(login: user["username"], password: user["password"], must_change_passwd: false, language: "en",
                    firstname: user["first_name"], lastname: user["last_name"], mail: user["email"])
  end
end
