"""`run --sample` gives a score and a cost, and never passes for the whole gate."""


def test_a_sample_without_survivors_is_no_pass_and_is_the_same_each_time(green):
    samples = []
    for _ in range(2):
        ran = green.expect(0, "run", "--sample", "3")
        samples.append([mutant["id"] for mutant in green.results()["mutants"]])
        assert "Reused" not in ran.out
    assert samples[0] == samples[1] and len(samples[0]) == 3
    assert "sample" in ran.headline
    assert "a 95% interval" in ran.out and "Without --sample, this run would take" in ran.out
    assert not green.claims_of_a_pass()


def test_a_sample_of_nothing_is_refused(shop):
    assert "--sample" in shop.refusal("run", "--sample", "0")
