"""A model-written table from the labels of CLINC150 and SLURP to ours."""

import re

_THEIRS = {
    "timer": "alarm alarm_set reminder_update timer",
    "cancel": "alarm_remove",
    "list": "alarm_query",
    "report.time": "time",
    "report.date": "date",
    "help": "what_can_i_ask_you",
    "talk": """
        are_you_a_bot calories carry_on change_user_name cook_time cooking_query cooking_recipe
        definition do_you_have_pets flip_coin food_last fun_fact general_greet general_joke goodbye
        greeting how_old_are_you improve_credit_score ingredient_substitution ingredients_list
        international_visa jump_start lost_luggage maybe meal_suggestion meaning_of_life no
        nutrition_info oil_change_how plug_type qa_definition qa_factoid recipe repeat roll_dice
        spelling tell_joke thank_you timezone translate travel_suggestion user_name vaccines
        what_are_your_hobbies what_is_your_name where_are_you_from who_do_you_work_for who_made_you
        yes""",
    "cannot.messages": """
        email_addcontact email_query email_querycontact email_sendemail make_call share_location
        social_post social_query text""",
    "cannot.money": """
        account_blocked application_status apr balance bill_balance bill_due card_declined
        credit_limit credit_limit_change credit_score damaged_card direct_deposit expiration_date
        freeze_account income insurance insurance_change interest_rate international_fees
        min_payment new_card order_checks pay_bill payday pin_change pto_balance pto_request
        pto_request_status pto_used redeem_rewards replacement_card_duration report_fraud
        report_lost_card rewards_balance routing spending_history taxes transactions transfer
        travel_notification w2""",
    "cannot.orders": """
        book_flight book_hotel cancel_reservation car_rental confirm_reservation order order_status
        restaurant_reservation schedule_maintenance takeaway_order takeaway_query transport_taxi
        transport_ticket uber""",
    "cannot.media": """
        music_settings next_song play_audiobook play_music play_podcasts play_radio
        update_playlist what_song""",
    "cannot.devices": """
        find_phone gas iot_cleaning iot_coffee iot_hue_lightchange iot_hue_lightdim iot_hue_lightoff
        iot_hue_lighton iot_hue_lightup iot_wemo_off iot_wemo_on last_maintenance smart_home
        sync_device tire_pressure""",
    "cannot.calendar": "calendar_update meeting_schedule schedule_meeting",
    "cannot.lists": """
        lists_createoradd lists_query lists_remove shopping_list shopping_list_update todo_list
        todo_list_update""",
    "cannot.sums": "calculator measurement_conversion qa_maths",
    "cannot.live": """
        accept_reservations current_location directions distance exchange_rate flight_status
        how_busy news_query qa_currency qa_stock recommendation_events recommendation_locations
        restaurant_reviews restaurant_suggestion traffic transport_query transport_traffic
        travel_alert weather weather_query""",
    "cannot.settings": """
        audio_volume_down audio_volume_mute audio_volume_up change_accent change_ai_name
        change_language change_speed change_volume reset_settings whisper_mode""",
}
LABELS = {theirs: ours for ours, names in _THEIRS.items() for theirs in names.split()}

_REMINDER = r"remind|alarm|alert|timer|notif"
_CALENDAR = r"calendar|meeting|appointment|event"
_TIMELESS = (
    r"^(?!.*\b(?:my|our|me|now|today|current|latest|new|next|recent|open|price|this)\b)"
    r"(?:why|who|how (?:do|to|can)|what (?:is|are|was|were|does|do)|when (?:was|did)|is|do you)\b"
)

# These labels mix several of ours. The first pattern found decides.
MIXED_LABELS = {
    "calendar": {_REMINDER: "list", _CALENDAR: "cannot.calendar"},
    "calendar_query": {_REMINDER: "list", _CALENDAR: "cannot.calendar"},
    "calendar_remove": {_REMINDER: "cancel", _CALENDAR: "cannot.calendar"},
    "calendar_set": {_REMINDER: "timer", _CALENDAR: "cannot.calendar"},
    "datetime_query": {r"\b(?:day|date|month|year)\b": "report.date", r"\btime\b": "report.time"},
    "general_quirky": {_TIMELESS: "talk"},
    "music_query": {r"playing|this song": "cannot.media"},
    "oos": {_TIMELESS: "talk"},
    "play_game": {r"\b(?:open|launch|start|app)\b": "cannot.media"},
    "reminder": {r"to.?do list": "cannot.lists", r"reminder": "list"},
}

# "How do I change my PIN?" and "draft an email" may be declined or answered, and "look up the
# weather" may be searched.
_HOW_TO = re.compile(r"\b(?:how (?:(?:do|can|would|should) (?:i|you|one)|to)|draft)\b")
_LOOK_UP = re.compile(r"\b(?:search|(?<!ok )(?<!hey )google|look ?up)\b")


def our_label(text: str, theirs: str) -> str | None:
    """None for a line that has no one right label, which is neither trained nor measured on."""
    rules = MIXED_LABELS.get(theirs, {})
    found = (ours for words, ours in rules.items() if re.search(words, text))
    ours = next(found, LABELS.get(theirs))
    unclear = _LOOK_UP if ours in ("talk", "cannot.live") else _HOW_TO
    return None if unclear.search(text) else ours
