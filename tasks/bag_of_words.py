from foldwise.errors import counted
from foldwise.search.folds import Study
from foldwise.tasks.stage import progress, stage


@stage("bag-of-words")
def bag_of_words(study: Study) -> Study:
    study = study.with_words()
    if study.problem.n_words:
        progress.info(f"The vocabulary has {counted(study.problem.n_words, 'word')}.")
    return study
