"""`init` and `doctor` name the lockfiles that the gate cannot read."""


def test_init_and_doctor_name_an_unread_lockfile_until_it_is_ignored(repo):
    repo.write({"native/conan.lock": "{}"})
    message = "cannot read the files of Conan, so it does not check native/conan.lock"
    assert message in repo.forge("init").out
    doctor = repo.forge("doctor")
    assert (doctor.code, message in doctor.out) == (0, True)
    repo.write({"forge-hooks.toml": 'version = 1\n[lockfiles]\nignore = ["native/conan.lock"]\n'})
    repo.commit()
    assert "conan" not in repo.forge("doctor").out
